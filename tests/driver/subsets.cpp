// A small program with several requests. It needs no exceptions.
#include <ebb/ebb.hpp>

double area(double width, double height) { return width * height; }

int main() {
  double d_width = 0;
  double d_height = 0;
  ebb::gradient(area, "width")(2, 3, &d_width, &d_height);
  ebb::gradient(area, "height")(2, 3, &d_width, &d_height);
  return d_width == 3 && d_height == 2 && ebb::differentiate(area, "width")(2, 3) == 3 ? 0 : 1;
}
