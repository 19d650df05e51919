"""Tables about genes: a platform's annotation, gene names and signatures."""
