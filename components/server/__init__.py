"""Plain Flask: who gets in, uploads and downloads, headers and the cache."""
