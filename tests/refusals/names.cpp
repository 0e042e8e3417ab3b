// Each `error:` comment gives words of an error on its own line. `also:` gives words of a note.
#include <ebb/ebb.hpp>

double drag(double speed, double density) { return speed * speed * density; }

void request(const char* chosen) {
  ebb::gradient(drag, "speed, densty");  // error: no argument named 'densty'; did you mean 'density'?
  ebb::jvp(drag, "speed,,density");      // error: empty entry
  ebb::split(drag, ebb::wrt<2>);         // error: no argument at position 2
  ebb::gradient(drag, chosen);           // error: known at compile time
  ebb::gradient(drag, "this");           // error: no argument named 'this'
}
// also: its arguments are speed, density
