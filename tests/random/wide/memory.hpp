// Features about where numbers live: further arguments, globals, byte buffers, mixed structs and hash maps.
#pragma once

#include "feature.hpp"

namespace random_programs::wide {

// clang-format off
inline const Features overlaps = {
  {"second_view", 8, {
    {"parameter", 1, ", const double* view"},
    {"argument", 1, ", x + 1"},
    {"adjoint", 1, ", d_view"},
    {"name", 1, ", view"},
    {"setup", 2, "double* d_view = d_x + 1;"},
    {"setup", 1, "double own[3], *d_view = trial.is_output(x + 1) ? d_x + 1 : own; trial.input(x + 1, d_view, 3);"},
    {"value", 4, "view[$index % 3]"},
    {"term", 1, " + view[$position % 3] * $simple"}}},
  {"row_of_pointers", 8, {
    {"parameter", 1, ", double* const* rows, const double* row"},
    {"argument", 1, ", rows, rows[chosen]"},
    {"adjoint", 1, ", d_rows, d_row"},
    {"name", 1, ", rows, row"},
    {"setup", 1, "double cells[8], d_cells[8], *rows[2] = {cells + 4, cells}, *d_rows[2] = {d_cells + 4, d_cells};"
                 " const int chosen = $small % 2; trial.output(cells, d_cells, 8); $rowadjoint"},
    {"rowadjoint", 11, "double* d_row = d_rows[chosen];"},
    {"rowadjoint", 1, "double d_row[4]; trial.input(rows[chosen], d_row, 4);"},
    {"place", 2, "rows[$index % 2][$index]"},
    {"value", 2, "row[$index]"},
    {"use", 1, "for (int i@ = 0; i@ < n; ++i@) {{ rows[$index % 2][$counter] = 0.5 * sin(row[$index] * $value); }}"},
    {"term", 1, " + row[$position] * $simple"}}},
  {"row_of_vectors", 3, {
    {"parameter", 1, ", Matrix& matrix, const Row& pivot"},
    {"argument", 1, ", matrix, matrix[line]"},
    {"adjoint", 1, ", &d_matrix, d_pivot"},
    {"name", 1, ", matrix, pivot"},
    {"setup", 1, "Matrix matrix(2, Row(4)), d_matrix = matrix; const int line = $small % 2;"
                 " for (int i = 0; i < 2; ++i) trial.output(matrix[i].data(), d_matrix[i].data(), 4); $pivotadjoint"},
    {"pivotadjoint", 5, "Row* d_pivot = &d_matrix[line];"},
    {"pivotadjoint", 1, "Row apart(4), *d_pivot = &apart; trial.input(matrix[line].data(), apart.data(), 4);"},
    {"place", 2, "matrix[$index % 2][$index]"},
    {"value", 2, "pivot[$index]"},
    {"use", 1, "for (int i@ = 0; i@ < n; ++i@) {{ matrix[$index % 2][$counter] = 0.5 * sin(pivot[$index] * $value); }}"},
    {"term", 1, " + pivot[$position] * $simple"}}},
  {"member_of_argument", 6, {
    {"parameter", 1, ", Body& body, const double& part"},
    {"argument", 1, ", body, body.position[axis]"},
    {"adjoint", 1, ", &d_body, d_part"},
    {"name", 1, ", body, part"},
    {"setup", 1, "Body body{}, d_body{}; const int axis = $small; trial.output(body.position, d_body.position, 4); $partadjoint"},
    {"partadjoint", 15, "double* d_part = &d_body.position[axis];"},
    {"partadjoint", 1, "double d_part[1]; trial.input(&body.position[axis], d_part, 1);"},
    {"place", 2, "body.position[$index]"},
    {"use", 1, "for (int i@ = 0; i@ < n; ++i@) {{ body.position[$counter] = 0.5 * sin(part * $value); }}"},
    {"term", 1, " + part * $simple"}}},
  {"internal_pointers", 2, {
    {"parameter", 1, ", Network& network"},
    {"argument", 1, ", network"},
    {"adjoint", 1, ", &d_network"},
    {"name", 1, ", network"},
    {"setup", 1, "Network network{Row(4), {} }; network.link = {&network.nodes[$small], &network.nodes[$small]};"
                 " Network d_network = ebb::zeros_like(network); trial.output(network.nodes.data(), d_network.nodes.data(), 4);"},
    {"place", 1, "network.nodes[$index]"},
    {"place", 1, "(*network.link.to)"},
    {"term", 1, " + *network.link.from * *network.link.to"}}},
};

inline const Features globals = {
  {"global_array", 10, {
    {"declaration", 2, "double grid[4];"},
    {"declaration", 1, "static double grid[4];"},
    {"declaration", 1, "thread_local double grid[4];"},
    {"setup", 1, "trial.constant(grid, 4);"},
    {"place", 3, "grid[$index]"},
    {"array", 1, "(grid + 0)"},
    {"use", 1, "grid[$index] = $stored;"},
    {"term", 1, " + grid[$position] * $simple"}}},
  {"singleton", 6, {
    {"declaration", 1, "Body& settings() { static Body only; return only; }"
                       " double configured(double u, int k) { const double v = settings().position[k]; return $pure; }"},
    {"setup", 1, "trial.constant(settings().position, 4);"},
    {"place", 2, "settings().position[$index]"},
    {"use", 1, "{ settings().position[$index] = $stored; const double e = configured($value, $index); $sink }"}}},
  {"global_pointer", 7, {
    {"declaration", 1, "double* cursor; void advance(double u, int k) { const double v = cursor[k]; cursor[k] = 0.5 * sin($pure); }"},
    {"setup", 1, "double target[4]; trial.constant(target, 4); cursor = target;"},
    {"local", 1, ""},
    {"local", 1, "cursor = y;"},
    {"local", 1, "if ($simple < 0.1372) cursor = w;"},
    {"place", 2, "cursor[$index]"},
    {"use", 1, "advance($value, $index);"},
    {"term", 1, " + cursor[$position] * $simple"}}},
  {"argument_behind_global", 1, {
    {"declaration", 1, "double* current;"},
    {"setup", 1, "current = y;"},
    {"local", 1, "$touch"},
    {"place", 3, "current[$index]"},
    {"term", 1, " + current[$position] * $simple"}}},
};

inline const Features buffers = {
  {"byte_member", 9, {
    {"declaration", 1, "using Message = TimeFirst;"},
    {"declaration", 1, "using Message = BytesFirst;"},
    {"declaration", 1, "using Message = Envelope;"},
    {"parameter", 1, ", Message& given"},
    {"argument", 1, ", given"},
    {"adjoint", 1, ", nullptr"},
    {"setup", 1, "Message given{};"},
    {"local", 1, "Message& message = given;"},
    {"local", 1, "Message message{};"},
    {"place", 1, "message.time"},
    {"header", 2, "0"},
    {"header", 1, "8"},
    {"header", 1, "4"},
    {"use", 2, "{ const int at = $header; std::memcpy(message.bytes + at, $readable, n * sizeof(double)); $statement"
               " double got[4] = {}; std::memcpy(got, message.bytes + at, $count * sizeof(double));"
               " const double e = got[0] * got[$index]; $sink }"},
    {"use", 1, "{ std::memcpy(message.bytes, $readable, n * sizeof(double)); const Message copy = message;"
               " double e; std::memcpy(&e, copy.bytes + $index * sizeof e, sizeof e); $sink }"}}},
  {"char_message", 9, {
    {"declaration", 1, "char* put(char* at, const void* from, std::size_t bytes) { std::memcpy(at, from, bytes); return at + bytes; }"
                       " const char* take(const char* at, void* to, std::size_t bytes) { std::memcpy(to, at, bytes); return at + bytes; }"},
    {"parameter", 1, ", char* mailbox"},
    {"argument", 1, ", mailbox"},
    {"adjoint", 1, ", nullptr"},
    {"setup", 1, "alignas(8) char mailbox[64] = {};"},
    {"local", 1, "char* wire = mailbox;"},
    {"local", 1, "alignas(8) char wire[64];"},
    {"use", 2, "{ const long length = $count; put(put(wire, &length, sizeof length), $readable, length * sizeof(double));"
               " long arrived; const char* rest = take(wire, &arrived, sizeof arrived);"
               " take(rest, $array, arrived * sizeof(double)); sum += w[0] * y[0]; }"},
    {"use", 1, "{ const int tag = $index; const double sent = $value; put(put(wire, &tag, sizeof tag), &sent, sizeof sent);"
               " int arrived; double e; take(take(wire, &arrived, sizeof arrived), &e, sizeof e); e *= x[arrived]; $sink }"},
    {"use", 1, "{ put(wire, $readable, n * sizeof(double)); std::memmove(wire + 8, wire, 3 * sizeof(double));"
               " double e; take(wire + 8 * $index, &e, sizeof e); $sink }"}}},
  {"packing_callbacks", 5, {
    {"declaration", 1, "struct Codec { int (*pack)(const Codec&, const double*, char*); double (*unpack)(const Codec&, char*); };"
                       " int pack(const Codec&, const double* from, char* message) { const double u = from[0], v = from[$small];"
                       " double* to = reinterpret_cast<double*>(message); to[0] = $pure; to[1] = v; return 2 * sizeof(double); }"
                       " double unpack(const Codec&, char* message) { $unpacking return $pure; }"},
    {"unpacking", 1, "const double u = reinterpret_cast<double*>(message)[0], v = reinterpret_cast<double*>(message)[1];"},
    {"unpacking", 1, "double u, v; std::memcpy(&u, message, sizeof u); std::memcpy(&v, message + sizeof u, sizeof v);"},
    {"parameter", 1, ", const Codec& codec"},
    {"argument", 1, ", codec"},
    {"adjoint", 1, ", nullptr"},
    {"setup", 1, "const Codec codec{pack, unpack};"},
    {"use", 1, "{ char *sent = static_cast<char*>(std::malloc(32)), *received = static_cast<char*>(std::malloc(32));"
               " const int bytes = codec.pack(codec, $readable, sent); std::memcpy(received, sent, bytes);"
               " const double e = codec.unpack(codec, received); std::free(sent); std::free(received); $sink }"}}},
  {"trailing_array", 4, {
    {"declaration", 1, "struct Packet { long length; double entries[]; };"},
    {"parameter", 1, ", const Packet* packet"},
    {"argument", 1, ", packet"},
    {"adjoint", 1, ", d_packet"},
    {"name", 1, ", packet"},
    {"setup", 1, "alignas(8) char storage[2][40]; Packet *packet = new (storage[0]) Packet{4}, *d_packet = new (storage[1]) Packet{4};"
                 " trial.input(packet->entries, d_packet->entries, 4);"},
    {"value", 1, "packet->entries[$index]"},
    {"use", 1, "{ double got[4]; std::memcpy(got, packet->entries, packet->length * sizeof(double)); const double e = got[$index]; $sink }"}}},
  {"retyped_workspace", 4, {
    {"parameter", 1, ", void* arena"},
    {"argument", 1, ", arena"},
    {"adjoint", 1, ", nullptr"},
    {"setup", 1, "alignas(8) unsigned char arena[64];"},
    {"use", 1, "{ int* ranks = new (arena) int[n]; for (int i = 0; i < n; ++i) ranks[i] = (i + $index) % n;"
               " for (int i@ = 0; i@ < n; ++i@) {{ sum += x[ranks[$counter]] * $value; }} $retype }"},
    {"retype", 1, "float* marks = new (arena) float[n]; for (int i = 0; i < n; ++i) marks[i] = 0;"},
    {"retype", 1, "double* numbers = new (arena) double[n]; for (int i = 0; i < n; ++i) numbers[i] = x[i] * $simple;"
                  " const double e = numbers[$index]; $sink"}}},
};

inline const Features mixed_structs = {
  {"mixed_struct", 20, {
    {"declaration", 2, "using Mixed = NumbersFirst<int>;"},
    {"declaration", 1, "using Mixed = NumbersFirst<unsigned char>;"},
    {"declaration", 1, "using Mixed = IntegersFirst<short>;"},
    {"declaration", 1, "using Mixed = IntegersFirst<long>;"},
    {"declaration", 2, "using Mixed = Factors<int>;"},
    {"parameter", 1, ", Mixed& outer"},
    {"argument", 1, ", outer"},
    {"adjoint", 1, ", &d_outer"},
    {"name", 1, ", outer"},
    {"setup", 1, "Mixed outer{}, d_outer{}; for (int i = 0; i < n; ++i) outer.order[i] = n - 1 - i;"
                 " trial.output(&outer.values[0], &d_outer.values[0], 4); trial.output(&outer.total, &d_outer.total, 1);"},
    {"local", 1, "Mixed& mixed = outer;"},
    {"local", 1, "Mixed mixed = outer;"},
    {"local", 1, "Mixed several[2] = {outer, outer}; Mixed& mixed = several[$position % 2];"},
    {"local", 1, "Mixed mixed{}; mixed.total = a; for (int i = 0; i < n; ++i) mixed.values[i] = x[i], mixed.order[i] = i;"},
    {"place", 3, "mixed.values[$index]"},
    {"place", 1, "mixed.total"},
    {"index", 2, "int(mixed.order[$position])"},
    {"use", 1, "for (int i@ = 0; i@ < n; ++i@) {{ if (mixed.values[$counter] < 0.1372) std::swap(mixed.order[$counter], mixed.order[$index]); }}"},
    {"use", 1, "for (int i@ = 0; i@ < $count; ++i@) {{ mixed.order[$counter] = (mixed.order[$position] + 1) % n; mixed.values[$index] = $stored; }}"},
    {"use", 1, "{ const Mixed before = mixed; mixed.values[$index] = $stored; sum += mixed.values[before.order[$position]]; mixed = before; }"},
    {"term", 1, " + mixed.values[mixed.order[$position]] * mixed.total"}}},
  {"mixed_records", 6, {
    {"declaration", 1, "struct Atom { int neighbours[2]; double place[2]; short kind; };"},
    {"local", 1, "Atom atoms[4]; for (int i = 0; i < n; ++i) atoms[i] = { {(i + 1) % n, $position}, {x[i], $simple}, short(i % 2)};"},
    {"place", 3, "atoms[$index].place[$position % 2]"},
    {"index", 2, "atoms[$position].neighbours[$position % 2]"},
    {"use", 1, "for (int i@ = 0; i@ < n; ++i@) {{ Atom& atom = atoms[$counter]; const double e = atoms[atom.neighbours[atom.kind]].place[atom.kind];"
               " atom.neighbours[$position % 2] = (atom.neighbours[atom.kind] + 1) % n; $sink }}"},
    {"use", 1, "{ std::swap(atoms[$index], atoms[$index]); const double e = atoms[$index].place[$position % 2]; $sink }"}}},
};

// The standard library's take long to compile, so they are rare.
inline const Features hash_maps = {
  {"open_addressing", 5, {
    {"declaration", 1, "struct Table { $slots double& operator[](int key) { unsigned at = key * 2654435761U >> 29;"
                       " while (key_at(at) != 0 && key_at(at) != key + 1) at = (at + 1) % 8; key_at(at) = key + 1; return number_at(at); } };"},
    {"slots", 1, "int keys[8]; double numbers[8]; int& key_at(int i) { return keys[i]; } double& number_at(int i) { return numbers[i]; }"},
    {"slots", 1, "struct { int key; double number; } slots[8]; int& key_at(int i) { return slots[i].key; }"
                 " double& number_at(int i) { return slots[i].number; }"},
    {"local", 1, "Table table{};"},
    {"use", 1, "for (int i@ = 0; i@ < $count; ++i@) {{ const double e = $stored; table[$index] += e; }}"},
    {"term", 1, " + table[$position] * $simple"}}},
  {"unordered_map", 3, {
    {"local", 1, "std::unordered_map<int, double> hashed;"},
    {"use", 3, "for (int i@ = 0; i@ < $count; ++i@) {{ const double e = $stored; hashed[7 * $index] += e; }}"},
    {"use", 1, "{ hashed.emplace($index, $stored); hashed.erase($index + 1); for (const auto& entry : hashed) sum += entry.second * a; }"},
    {"use", 1, "{ hashed[$index] = $stored; hashed.rehash(29 + step % 2); sum += hashed.begin()->second; }"},
    {"term", 1, " + (hashed.empty() ? a : hashed.begin()->second * b)"}}},
  {"unordered_map_argument", 1, {
    {"parameter", 1, ", std::unordered_map<int, double>& prices"},
    {"argument", 1, ", prices"},
    {"adjoint", 1, ", &d_prices"},
    {"name", 1, ", prices"},
    {"setup", 1, "std::unordered_map<int, double> prices, d_prices; for (int i = 0; i < n; ++i) trial.output(&prices[i], &d_prices[i], 1);"},
    {"use", 1, "prices.at($index) *= cos($value);"},
    {"use", 1, "for (const auto& entry : prices) sum += entry.second * x[entry.first];"},
    {"term", 1, " + prices.find($position)->second * $simple"}}},
};
// clang-format on

}  // namespace random_programs::wide
