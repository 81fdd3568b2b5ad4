<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ feed_id }}</id>
  <title>{{ site.title }}: {{ forecast.cycle }} presidential forecast</title>
  <updated>{{ forecast.as_of }}T00:00:00-05:00</updated>
  <author><name>{{ site.byline or site.title }}</name></author>
  <link rel="self" href="{{ site.url or '' }}feed.xml"/>
  <link href="{{ site.url or 'index.html' }}"/>
  {% for entry in entries %}
  {% set outcome = entry.outcome %}
  <entry>
    <id>{{ entry.id }}</id>
    <title>{{ entry.date|short_day }}: {{ entry.title }}</title>
    <updated>{{ entry.date }}T00:00:00-05:00</updated>
    <link href="{{ site.url or 'index.html' }}"/>
    <summary>{{ entry.who.dem.short|opening }} wins {{ outcome.p_dem|chance }} and {{ entry.who.rep.short }} {{ outcome.p_rep|chance }}. The popular vote is forecast at {{ outcome.dem_share.mean|margin }}.
      {%- if loop.first %}{% for label in labels %} {{ label.name }}. {{ label.text }}{% endfor %}{% for note in forecast.notes %} {{ note }}{% endfor %}{% endif %}</summary>
  </entry>
  {% endfor %}
</feed>
