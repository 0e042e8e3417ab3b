#include "extensions/libc/calls.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// clang-format off

/// The program cannot read back what these functions print or compare.
constexpr StringLiteral sinks[] = {
    "printf", "__printf_chk", "vprintf", "__vprintf_chk", "memcmp", "bcmp",
};

/// Ebb does not look into these functions, even where a header defines them.
constexpr StringLiteral text_functions[] = {
    "fprintf", "sprintf", "snprintf", "__fprintf_chk", "__sprintf_chk", "__snprintf_chk", "puts", "fputs",
    "putchar", "putc", "fputc", "fwrite", "fflush", "perror", "fopen", "fclose", "strlen", "strcmp", "strncmp",
    "strcpy", "strncpy", "strcat", "strchr", "memchr", "rand", "srand", "drand48", "clock",
    "time", "abort", "exit", "__assert_fail",
};

/// These turn numbers into characters or bytes.
constexpr StringLiteral writers[] = {
    "vfprintf", "vsprintf", "vsnprintf", "__vfprintf_chk", "__vsprintf_chk", "__vsnprintf_chk", "asprintf",
    "vasprintf", "dprintf", "fwprintf", "swprintf", "write", "pwrite", "pwrite64", "fwrite_unlocked",
    "fputs_unlocked", "gcvt", "strfromd",
};

/// These turn characters or bytes into numbers.
constexpr StringLiteral readers[] = {
    "atof", "strtod", "strtof", "strtold", "strtod_l", "scanf", "sscanf", "fscanf", "vsscanf", "vfscanf",
    "__isoc99_", "__isoc23_", "fread", "fread_unlocked", "__fread_chk", "read", "__read_chk", "pread", "pread64",
    "fgetc", "getc", "getchar",
};

/// These return or store pointers to strings and handles.
constexpr StringLiteral keepers_of_handles[] = {
    "fopen64", "fdopen", "freopen", "tmpfile", "fgets", "__fgets_chk", "getline", "getdelim", "setvbuf", "setbuf",
    "opendir", "readdir", "strdup", "strndup", "strrchr", "strstr", "strpbrk", "strtok", "strtok_r", "strncat",
    "stpcpy", "__strcpy_chk", "__strncpy_chk", "__strcat_chk", "strerror", "strerror_r", "strtol", "strtoll",
    "strtoul", "strtoull", "getenv", "secure_getenv", "setlocale", "getcwd", "localtime", "localtime_r", "gmtime",
    "gmtime_r", "ctime", "ctime_r", "asctime", "__ctype_",
};

/// These write only integers and characters. The numbers that they return depend on no number of the program's.
constexpr StringLiteral counters[] = {
    "open", "open64", "close", "lseek", "lseek64", "fseek", "fseeko", "ftell", "ftello", "rewind", "feof", "ferror",
    "clearerr", "fileno", "fsync", "isatty", "access", "stat", "fstat", "mkdir", "remove", "unlink", "rename",
    "closedir", "ungetc", "openlog", "closelog", "syslog", "vsyslog", "__syslog_chk", "warn", "warnx", "wprintf",
    "atoi", "atol", "atoll", "strnlen", "strcasecmp", "strncasecmp", "strspn", "strcspn", "wcslen", "isalnum",
    "isalpha", "isdigit", "islower", "isprint", "ispunct", "isspace", "isupper", "tolower", "toupper", "abs",
    "labs", "llabs", "div", "ldiv", "lldiv", "rand_r", "random", "srandom", "srand48", "erand48", "lrand48",
    "nrand48", "mrand48", "jrand48", "arc4random", "getrandom", "getentropy", "gettimeofday", "clock_gettime",
    "clock_getres", "timespec_get", "times", "getrusage", "difftime", "mktime", "strftime", "sleep", "usleep",
    "nanosleep", "sched_yield", "sched_getcpu", "getpid", "gethostname", "getpagesize", "sysconf", "get_nprocs",
    "mallinfo2", "feclearexcept", "fetestexcept", "feraiseexcept", "fegetround", "fesetround", "fegetenv",
    "fesetenv", "feholdexcept", "feupdateenv", "feenableexcept", "fedisableexcept", "nan", "nanf", "nanl",
    "pthread_self", "pthread_equal", "pthread_mutex_", "pthread_mutexattr_", "pthread_rwlock_", "pthread_spin_",
    "pthread_cond_init", "pthread_cond_destroy", "pthread_cond_signal", "pthread_cond_broadcast",
    "__cpu_indicator_init",
};

// clang-format on

/// Returns whether a row of elementals.hpp is a function of the C library. The other rows are the plugin's own or a
/// device's, so a user's function may have one of their names.
bool is_in_c_library(StringRef row) {
  return !is_contained({"carry", "masked", "powi", "scale"}, row) && !row.starts_with("nv");
}

const Partials* partials_of(StringRef stem, const Library& library) {
  stem.consume_back("_r");  // as in lgamma_r
  if (!library.elemental(stem) && (stem.ends_with("f") || stem.ends_with("l"))) stem = stem.drop_back();
  return is_in_c_library(stem) ? library.elemental(stem) : nullptr;
}

constexpr StringLiteral measure = "malloc_usable_size";

std::optional<Callee> describe_heap(StringRef name) {
  if (name == measure) {
    CallEffects effects = CallEffects::bookkeeping(CallEffects::Gives::nothing);
    effects.writes = CallEffects::Scope::nothing;
    return Callee{.effects = effects};
  }
  if (name == "malloc") return Callee{Role::allocate};
  if (name == "aligned_alloc" || name == "memalign") return Callee{.role = Role::allocate, .size_argument = 1};
  if (name == "calloc") return Callee{.role = Role::allocate, .zeroes = true};
  return name == "free" ? std::optional(Callee{Role::deallocate}) : std::nullopt;
}

std::optional<CallEffects> effects_of(const Symbol& symbol) {
  const StringRef name = symbol.name;
  if (is_listed(sinks, name)) return CallEffects::bookkeeping();
  if (is_listed(text_functions, name)) return CallEffects::output();
  // A program may have a function of its own with a name such as `times` or `read`.
  const bool is_systems = name.starts_with("__") || symbol.function.hasFnAttribute(system_attribute);
  if (!symbol.function.isDeclaration() || !is_systems) return std::nullopt;
  if (is_listed(writers, name)) return CallEffects::output();
  if (is_listed(readers, name)) return CallEffects::input();
  if (is_listed(keepers_of_handles, name)) return CallEffects::bookkeeping();
  if (is_listed(counters, name)) return CallEffects::bookkeeping(CallEffects::Gives::nothing);
  return std::nullopt;
}

}  // namespace

std::optional<Callee> describe_libc(const Symbol& symbol, const Library& library) {
  // A C++ function that shares a C function's name is the user's own.
  if (!symbol.is_c_function()) return std::nullopt;
  if (symbol.function.isDeclaration()) {
    if (const Partials* partials = partials_of(symbol.name, library)) return Callee{Role::elemental, partials};
    if (symbol.name.starts_with("pthread_") && symbol.name.ends_with("lock"))
      return Callee{.sync = symbol.name.ends_with("unlock") ? Sync::releases : Sync::acquires,
                    .effects = CallEffects::bookkeeping()};
  }
  if (auto heap = describe_heap(symbol.name)) {
    heap->measure = measure;
    return heap;
  }
  const auto effects = effects_of(symbol);
  if (!effects) return std::nullopt;
  return Callee{.gives_integers = symbol.name == "localtime" || symbol.name == "gmtime", .effects = *effects};
}

}  // namespace ebb::compiler
