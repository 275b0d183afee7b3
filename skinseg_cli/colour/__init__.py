"""The prior, and the adaptive histograms of Sigal 2004."""
