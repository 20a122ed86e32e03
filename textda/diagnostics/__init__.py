"""What can be said about a fitted model and its data. These modules return numbers and render nothing."""
