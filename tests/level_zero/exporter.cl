int triple(int value) { return 3 * value; }
