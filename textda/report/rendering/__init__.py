"""Pages, tables and figures, apart from what any report says in them."""
