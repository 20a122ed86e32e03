"""Files, downloads and splits, turned into labelled documents."""
