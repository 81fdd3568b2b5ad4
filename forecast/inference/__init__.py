"""The engines that fit a specification."""
