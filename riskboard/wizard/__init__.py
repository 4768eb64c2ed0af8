"""The guided set-up: from a spreadsheet to a bundle, which is then imported like any other."""
