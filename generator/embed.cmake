# Writes OUTPUT, a C++ file that holds the bytes of INPUT.
file(READ "${INPUT}" bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE "${OUTPUT}" "#include <string_view>
namespace kiln::gen {
using namespace std::string_view_literals;
extern const std::string_view library_bitcode = \"${bytes}\"sv;
}
")
