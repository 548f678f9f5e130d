"""Every key of the manifest language, with its shape and the help that editors show."""
