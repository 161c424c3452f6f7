#include <kiln/cuda.hpp>

#include "../common/files.hpp"
#include "support.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <latch>
#include <thread>

namespace {

namespace fs = std::filesystem;
using namespace kiln::cuda;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr std::size_t roomy = std::size_t{64} << 20;

/// The child exits with zero if `body` returns true.
pid_t start_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit([&]() noexcept { return body(); }() ? 0 : 1);
  return child;
}

int wait_for(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void limit_file_size(rlim_t bytes) {
  const rlimit size = {bytes, bytes}, no_core = {0, 0};
  setrlimit(RLIMIT_FSIZE, &size);
  setrlimit(RLIMIT_CORE, &no_core);
}

class Cache : public testing::Test {
 protected:
  /// As a new process would have it: nothing in memory, and the same folder.
  [[nodiscard]] KernelCache reopen(std::size_t capacity = roomy) const { return {folder, capacity}; }

  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(folder), {}}; }

  static auto get(KernelCache& cache, std::string_view architecture = "sm_90") {
    return cache.compile(divide_kernel, architecture);
  }
  static auto get(KernelCache&& cache) { return get(cache); }

  /// Whether a cache that cannot write still compiles once, and gives the right code.
  static bool works_from_memory(KernelCache&& cache) {
    const bool is_right = get(cache)->cubin == get(KernelCache("", 0))->cubin;
    return is_right && get(cache)->loaded_from_cache && cache.statistics().failed_writes == 1;
  }

  static std::vector<std::string> architectures_in(const KernelCache& cache) {
    std::vector<std::string> names;
    for (const CachedKernel& entry : cache.entries()) names.push_back(entry.architecture);
    return names;
  }

  TemporaryFolder temporary;
  fs::path folder = temporary.path() / "new" / "cache";
};

TEST_F(Cache, DescribesItsEntries) {
  KernelCache cache = reopen();
  const auto compiled = get(cache);
  const auto between = std::chrono::system_clock::now();
  EXPECT_TRUE(get(cache)->loaded_from_cache);
  const auto entries = cache.entries();
  ASSERT_THAT(entries, SizeIs(1));
  const CachedKernel& entry = entries.front();
  EXPECT_EQ(entry.name, "divide");
  EXPECT_EQ(entry.architecture, "sm_90");
  EXPECT_EQ(entry.source_hash, compiled->source_hash);
  EXPECT_TRUE(std::ranges::equal(entry.binary, compiled->cubin));
  EXPECT_EQ(entry.kernel->ptx, compiled->ptx);
  EXPECT_EQ(entry.size, fs::file_size(folder / (entry.cache_key + ".kiln")));
  EXPECT_EQ(entry.compilation_time, compiled->compiled_at);
  EXPECT_LE(entry.compilation_time, entry.created_at);
  EXPECT_LE(entry.created_at, between);
  EXPECT_GE(entry.last_access_time, between);
  EXPECT_EQ(entry.access_count, 2);
  EXPECT_EQ(cache.statistics().compilations, 1);
  EXPECT_EQ(cache.statistics().memory_hits, 1);
  EXPECT_EQ(cache.statistics().bytes_in_memory, entry.size);
}

TEST_F(Cache, TheDiskKeepsEveryField) {
  const auto fields = [](const CompiledKernel& k) {
    return std::tie(k.name, k.entry_point, k.architecture, k.compute_capability, k.ptx, k.cubin,
                    k.compilation_log, k.compilation_time, k.compiled_at, k.source_hash,
                    k.max_threads_per_block, k.required_shared_memory, k.attributes);
  };
  const auto compiled = reopen().compile(hoarding_kernel, "sm_90");
  const auto loaded = reopen().compile(hoarding_kernel, "sm_90");
  EXPECT_TRUE(loaded->loaded_from_cache);
  EXPECT_TRUE(fields(*compiled) == fields(*loaded));
}

TEST_F(Cache, AnotherSourceOrArchitectureMisses) {
  KernelCache cache = reopen();
  get(cache);
  const std::string edited = std::string(divide_kernel.cuda_source) + " ";
  EXPECT_FALSE(cache.compile(cuda_kernel("divide", edited), "sm_90")->loaded_from_cache);
  EXPECT_FALSE(get(cache, "sm_80")->loaded_from_cache);
}

TEST_F(Cache, ADiskHitIsTwentyTimesAsFastAsCompiling) {
  const auto compiling = get(reopen())->compilation_time;
  auto fastest = std::chrono::nanoseconds::max();
  for (int attempt = 0; attempt < 10; ++attempt) {
    KernelCache cache = reopen();
    const auto start = std::chrono::steady_clock::now();
    get(cache);
    fastest = std::min(fastest, std::chrono::steady_clock::now() - start);
    EXPECT_EQ(cache.statistics().disk_hits, 1);
  }
  std::cout << "compiling: " << compiling.count() / 1000 << " us; disk hit: " << fastest.count() / 1000
            << " us\n";
  EXPECT_LT(20 * fastest, compiling);
}

TEST_F(Cache, ThreadsThatMissTogetherCompileOnce) {
  constexpr int count = 8;
  KernelCache cache = reopen();
  std::latch ready(count);
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      ready.arrive_and_wait();
      EXPECT_FALSE(get(cache)->cubin.empty());
    });
  }
  threads.clear();
  EXPECT_EQ(cache.statistics().compilations, 1);
  EXPECT_EQ(cache.statistics().memory_hits, count - 1);
}

TEST_F(Cache, AFailedCompilationIsNotKeptAndBlocksNobody) {
  KernelCache cache = reopen();
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_THAT([&] { cache.compile(cuda_kernel("broken", "?"), "sm_90"); }, fails_with("'broken'"));
  EXPECT_THAT(cache.entries(), IsEmpty());
}

TEST_F(Cache, DropsWhatWasUsedLeastRecently) {
  get(reopen());
  const std::size_t room_for_two = fs::file_size(files().front()) * 5 / 2;
  KernelCache cache = reopen(room_for_two);
  for (const char* architecture : {"sm_90", "sm_86", "sm_90", "sm_89"}) get(cache, architecture);
  EXPECT_THAT(architectures_in(cache), ElementsAre("sm_89", "sm_90"));
  EXPECT_THAT(architectures_in(reopen()), ElementsAre("sm_89", "sm_90"));
  EXPECT_EQ(cache.statistics().evictions, 1);
  EXPECT_LE(cache.statistics().bytes_in_memory, room_for_two);
}

TEST_F(Cache, ClearRemovesItsOwnFilesAlone) {
  KernelCache cache = reopen();
  const auto kernel = get(cache);
  std::ofstream(folder / "notes.txt") << "not the cache's";
  cache.clear();
  EXPECT_THAT(cache.entries(), IsEmpty());
  EXPECT_THAT(files(), ElementsAre(folder / "notes.txt"));
  EXPECT_EQ(get(cache)->cubin, kernel->cubin);
  EXPECT_EQ(cache.statistics().compilations, 2);
}

TEST_F(Cache, IsPrivateAndTrustsNoFileThatOthersCanWrite) {
  get(reopen());
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(files().front()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::permissions(files().front(), fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(get(reopen())->loaded_from_cache);
  EXPECT_TRUE(get(reopen())->loaded_from_cache);
}

TEST_F(Cache, ADamagedEntryCostsOneRecompile) {
  const auto right = get(reopen());
  const fs::path file = files().front();
  const std::string whole = read_file(file);
  std::vector<std::string> damaged = {"", whole.substr(0, 20), whole.substr(0, whole.size() - 1),
                                      whole + "!"};
  for (const std::size_t place : {std::size_t{16}, std::size_t{20}, whole.size() / 2, whole.size() - 1})
    damaged.emplace_back(whole)[place] ^= 1;
  const auto other = reopen().compile(hoarding_kernel, "sm_90");
  damaged.push_back(read_file(folder / (reopen().entries().front().cache_key + ".kiln")));

  for (const std::string& bytes : damaged) {
    std::ofstream(file) << bytes;
    KernelCache cache = reopen();
    EXPECT_THAT(cache.entries(), SizeIs(1));
    EXPECT_EQ(get(cache)->cubin, right->cubin);
    EXPECT_EQ(cache.statistics().damaged_entries, 1);
    EXPECT_TRUE(get(reopen())->loaded_from_cache);
  }
}

TEST_F(Cache, ThirtyTwoProcessesShareAnEmptyFolder) {
  const auto right = get(KernelCache("", 0));
  std::vector<pid_t> children(32);
  for (pid_t& child : children) child = start_child([&] { return get(reopen())->cubin == right->cubin; });
  for (const pid_t child : children) EXPECT_EQ(wait_for(child), 0);
  EXPECT_THAT(files(), SizeIs(1));
  EXPECT_TRUE(get(reopen())->loaded_from_cache);
}

TEST_F(Cache, AProcessKilledWhileWritingLeavesNoEntry) {
  const int status = wait_for(start_child([&] {
    limit_file_size(1000);
    return get(reopen()) != nullptr;
  }));
  ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
  ASSERT_THAT(files(), SizeIs(1));
  ASSERT_EQ(fs::file_size(files().front()), 1000);

  KernelCache cache = reopen();
  EXPECT_FALSE(get(cache)->loaded_from_cache);
  EXPECT_EQ(cache.statistics().damaged_entries, 0);
  EXPECT_THAT(files(), SizeIs(1)) << "the half-written file stayed";
}

TEST_F(Cache, AFullFolderCostsNothingElse) {
  const pid_t child = start_child([&] {
    limit_file_size(1000);
    std::signal(SIGXFSZ, SIG_IGN);
    return works_from_memory(reopen());
  });
  EXPECT_EQ(wait_for(child), 0);
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Cache, AReadOnlyFolderCostsNothingElse) {
  ASSERT_TRUE(nvrtc_available());
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_read | fs::perms::owner_exec);
  const pid_t child = start_child([&] {
    constexpr uid_t nobody = 65'534;  // Permissions do not bind root.
    return (geteuid() != 0 || seteuid(nobody) == 0) && works_from_memory(reopen());
  });
  EXPECT_EQ(wait_for(child), 0);
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Cache, AFileInPlaceOfTheFolderCostsNothingElse) {
  std::ofstream(folder.parent_path()) << "a file";
  EXPECT_TRUE(works_from_memory(reopen()));
}

/// A fresh process repeats the test up to its own part, so the folder's name is handed down to it.
class SharedCache : public testing::Test {
 protected:
  SharedCache() {
    unsetenv("KILN_CACHE_DIR");
    if (std::getenv("KILN_TEST_FOLDER") == nullptr)
      setenv("KILN_TEST_FOLDER", temporary_.emplace().path().c_str(), 1);
    folder = std::getenv("KILN_TEST_FOLDER");
    setenv("XDG_CACHE_HOME", folder.c_str(), 1);
  }
  ~SharedCache() override { unsetenv("KILN_TEST_FOLDER"); }

  fs::path folder;

 private:
  std::optional<TemporaryFolder> temporary_;
};

TEST_F(SharedCache, ASecondProcessCompilesNothingAndDoesNotLoadNvrtc) {
  in_fresh_process([] { EXPECT_FALSE(compile(divide_kernel, "sm_90")->loaded_from_cache); });
  in_fresh_process([] {
    const auto start = std::chrono::steady_clock::now();
    const auto kernel = compile(divide_kernel, "sm_90");
    const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    std::cout << "first hit of a process: " << taken.count() << " us\n";
    EXPECT_TRUE(kernel->loaded_from_cache);
    EXPECT_EQ(cache().statistics().compilations, 0);
    EXPECT_THAT(read_file("/proc/self/maps"), testing::Not(testing::HasSubstr("libnvrtc")));
  });
  EXPECT_FALSE(fs::is_empty(folder / "kiln"));
}

TEST_F(SharedCache, FollowsItsVariables) {
  in_fresh_process([&] {
    setenv("KILN_CACHE_DIR", (folder / "chosen").c_str(), 1);
    setenv("KILN_CACHE_MEGABYTES", "lots", 1);
    EXPECT_THAT([] { cache(); }, fails_with("KILN_CACHE_MEGABYTES is 'lots'"));
    setenv("KILN_CACHE_MEGABYTES", "1", 1);
    compile(divide_kernel, "sm_90");
    EXPECT_FALSE(fs::is_empty(folder / "chosen"));
  });
}

}  // namespace
