"""From the rows of a clinical sheet to coded patients, and from samples' names to their rows."""
