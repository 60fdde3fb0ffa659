"""Any language that `wordfreq` has counted, with nothing written for it by hand."""
