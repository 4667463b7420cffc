void print_bits();

int main() {
  print_bits();
}
