"""What agents cost, and the caps and the reserve that hold their turns."""
