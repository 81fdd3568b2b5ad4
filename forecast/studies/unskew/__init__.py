"""The unskewing study."""
