"""The t-SNE comparison, and rhythms."""
