// The program that the tests trace, compile ahead and start as ranks. Its argument says what it does.
#include <kiln/cuda.hpp>
#include <kiln/kiln.hpp>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <thread>

KILN_KERNEL_WITH(.metadata = {{"a \"key\"", "back\\slash\nline\t\x01 é"}})
void add(std::span<int> values, int amount) { values[kiln::thread_id().x] += amount; }

KILN_KERNEL_WITH(.backends = kiln::Backend::cpu)
void refuse(std::span<int> values) {
  if (values[kiln::thread_id().x] >= 0) throw 1;
}

namespace {

void add_repeatedly(int launches, std::size_t size = 10) {
  std::vector<int> values(size);
  for (int launch = 0; launch < launches; ++launch) kiln::launch<add>(values, 1);
}

void compute() {
  std::vector values(100, 1);
  kiln::launch<add>(values, 2);
  kiln::launch("triple", values);
  std::printf("%d on %s, after %lu compilations\n", values.back(), kiln::Device::current().name().c_str(),
              kiln::cuda::cache().statistics().compilations);
}

void use_plugin(const char* path) {
  if (dlopen(path, RTLD_NOW) == nullptr) throw kiln::Error(dlerror());
  std::vector values(100, 40);
  kiln::launch("plugged", values);
  std::printf("%d\n", values.back());
}

void describe(const kiln::CompilationOptions& options) {
  const auto kernel = kiln::Device::current().prepare<add>(options).kernel();
  std::printf("%s, %s lines\n", kernel->architecture.c_str(),
              kernel->ptx.find(".loc") != std::string::npos ? "with" : "without");
}

void do_one_of_each() {
  const kiln::Device device = kiln::Device::current();
  std::vector<int> values(100);
  kiln::Buffer<int> buffer(device, values);
  buffer.fill(1);
  device.launch<add>(kiln::Extent{50}.at(7), buffer, 1);
  device.launch("triple", values);
  device.prepare<add>().launch(buffer, 1);
  kiln::Stream stream(device);
  stream.launch<add>(buffer, 1);
  stream.wait();
  const kiln::KernelArguments arguments(kiln::info<add>(), values, 1);
  kiln::info<add>().cpu_invoker(arguments, 0, arguments.size());
}

void launch_from_threads_and_children() {
  add_repeatedly(5);  // Some of these are still unwritten when the children are made.
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      pthread_setname_np(pthread_self(), "\"cut\\\xC3");
      add_repeatedly(1000);
    });
  }
  for (int child = 0; child < 4; ++child) {
    if (fork() != 0) continue;
    alarm(60);
    add_repeatedly(200);
    child % 2 == 0 ? _exit(0) : std::exit(0);
  }
  for (int status = 0; wait(&status) > 0;)
    if (status != 0) throw kiln::Error("a child failed");
}

void count_threads() {
  add_repeatedly(20, 4'000'000);
  std::printf("%td\n", std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task")));
}

struct LaunchesLast {
  ~LaunchesLast() {
    if (is_wanted) add_repeatedly(3);
  }
  bool is_wanted = false;
} launches_last;

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::string_view task = argv[1];
  if (task == "compute") compute();
  if (task == "device") std::puts(kiln::Device::current().name().c_str());
  if (task == "plugin") use_plugin(argv[2]);
  if (task == "prepare") describe({});
  if (task == "prepare-with-lines") describe({.line_info = true});
  if (task == "one-of-each") do_one_of_each();
  if (task == "crowd") launch_from_threads_and_children();
  if (task == "many") add_repeatedly(2000);
  if (task == "threads") count_threads();
  if (task == "at-exit") launches_last.is_wanted = true;
  if (task == "fail") {
    std::vector<int> values(1);
    add_repeatedly(3);
    kiln::launch<refuse>(values);
  }
} catch (const kiln::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  _exit(1);  // As an uncaught error would, this skips the exit handlers.
}
