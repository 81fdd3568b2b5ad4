<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ feed_id }}</id>
  <title>{{ site.title }}: {{ subject }}</title>
  <updated>{{ updated }}</updated>
  <author><name>{{ site.byline or site.title }}</name></author>
  <link rel="self" href="{{ site.url or '' }}feed.xml"/>
  <link href="{{ site.url or 'index.html' }}"/>
  {% for entry in entries %}
  <entry>
    <id>{{ entry.id }}</id>
    <title>{{ entry.date|short_day }}: {{ entry.title }}</title>
    <updated>{{ entry.updated }}</updated>
    <link href="{{ site.url or 'index.html' }}"/>
    <summary>{{ entry.summary }}
      {%- for revision in entry.revisions %} Revised. {{ revision }}{% endfor %}
      {%- if loop.first %}{% for label in labels %} {{ label.name }}. {{ label.text }}{% endfor %}{% for note in forecast.notes %} {{ note }}{% endfor %}
      {%- else %}{% for name in entry.labels %} {{ name }}.{% endfor %}{% endif %}</summary>
  </entry>
  {% endfor %}
  {% for entry in note_entries %}
  <entry>
    <id>{{ entry.id }}</id>
    <title>{{ entry.note.date|short_day }}: {{ entry.note.title }}</title>
    <updated>{{ entry.updated }}</updated>
    <link href="{{ site.url or '' }}{{ entry.note.path }}#{{ entry.note.key }}"/>
    <content type="html">{{ entry.note.html|forceescape }}</content>
  </entry>
  {% endfor %}
</feed>
