/* Prints the result of each function in the table that the test generates. */
#include <stdio.h>

extern void *const function_table[];
unsigned long call_checked(void *function);

int main(void) {
  for (int index = 0; function_table[index]; index++) {
    printf("%lx\n", call_checked(function_table[index]));
    fflush(stdout);
  }
  return 0;
}
