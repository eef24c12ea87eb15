// A pool of our own, since GNU OpenMP hangs in a forked child and clashes with other runtimes.
#include "core/threads.h"

#include <pthread.h>
#include <signal.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "core/fp_flags.h"
#include "core/interrupt.h"
#include "core/monitor.h"
#include "pyops/settings.h"

namespace pyops {
namespace {

// More ranges than threads, so that a thread that starts late or is preempted holds up little.
constexpr int kRangesPerThread = 32;
// The longest range of a call that can be interrupted.
constexpr int64_t kGrainsBetweenPolls = 64;
constexpr size_t kWorkerStackBytes = 2 << 20;

std::atomic<int> thread_count{1};

struct SharedLoop {
  RangeFunction function;
  const void* context;
  int64_t count, step;
  Interruptible* scope;
  std::fenv_t mode;
  std::atomic<int64_t> next{0};
  std::atomic<int> flags{0};

  void work() {
    for (int64_t begin; (begin = next.fetch_add(step)) < count && !interrupted();) {
      function(context, begin, begin + std::min(step, count - begin));
    }
  }
};

class Pool {
 public:
  // False, with nothing done, if another loop has the pool.
  bool try_run(SharedLoop& loop, int helpers) {
    mutex_.lock();
    if (loop_ || retiring_) {
      mutex_.unlock();
      return false;
    }
    while (workers_ < helpers && start_worker()) ++workers_;
    loop_ = &loop;
    vacancies_ = helpers = std::min(helpers, workers_);
    mutex_.unlock();
    for (int i = 0; i < helpers; ++i) posted_.notify_one();

    loop.work();

    mutex_.lock();
    vacancies_ = 0;  // A worker that has not woken yet is not waited for.
    while (working_ > 0) {
      finished_.wait_for(mutex_, kCheckMilliseconds);
      if (working_ == 0) break;
      mutex_.unlock();
      interrupted();  // Only this thread can tell the workers to stop.
      mutex_.lock();
    }
    loop_ = nullptr;
    mutex_.unlock();
    retire_if_over(thread_count - 1);
    return true;
  }

  // Stops all the workers if there are more than `most`, unless a loop has them. The next loop
  // starts as many as it needs.
  void retire_if_over(int most) {
    mutex_.lock();
    const bool retires = workers_ > most && !loop_ && !retiring_;
    retiring_ |= retires;
    mutex_.unlock();
    if (!retires) return;
    posted_.notify_all();
    for (int i = 0; i < workers_; ++i) pthread_join(threads_[i], nullptr);
    mutex_.lock();
    workers_ = 0;
    retiring_ = false;
    mutex_.unlock();
  }

 private:
  bool start_worker() {
    // Signals stay with Python's threads.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t& thread = threads_[workers_];
    const auto entry = [](void* pool) -> void* {
      static_cast<Pool*>(pool)->serve();
      return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kWorkerStackBytes);
    const bool started = pthread_create(&thread, &attributes, entry, this) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (started) pthread_setname_np(thread, "pyops");
    return started;
  }

  void serve() {
    mutex_.lock();
    for (;;) {
      while (vacancies_ == 0 && !retiring_) posted_.wait(mutex_);
      if (retiring_) return mutex_.unlock();
      --vacancies_;
      ++working_;
      SharedLoop& loop = *loop_;
      mutex_.unlock();

      std::fesetenv(&loop.mode);
      std::feclearexcept(FE_ALL_EXCEPT);
      Interruptible::make_current(loop.scope);
      loop.work();
      loop.flags |= fp_flags();

      mutex_.lock();
      if (--working_ == 0) finished_.notify_one();
    }
  }

  Mutex mutex_;
  Condition posted_, finished_;
  SharedLoop* loop_ = nullptr;
  int workers_ = 0, vacancies_ = 0, working_ = 0;
  bool retiring_ = false;
  pthread_t threads_[PYOPS_MAX_THREADS];
};

// The pool is never destroyed, since its workers wait on it until the process ends. A forked child
// has none of them, and maybe a locked mutex: it gets a new pool in the old one's place.
alignas(Pool) char pool_storage[sizeof(Pool)];
Pool* pool;

void make_pool() { pool = new (pool_storage) Pool; }

__attribute__((constructor)) void initialise() {
  make_pool();
  // Python warns when a process with threads forks.
  pthread_atfork([] { pool->retire_if_over(0); }, nullptr, make_pool);
}

}  // namespace

void run_on_pool(int64_t count, int64_t grain, RangeFunction function, const void* context) {
  const int64_t grains = count / grain;
  const int threads = int(std::min<int64_t>(thread_count, grains));
  SharedLoop loop{function, context, count, count, Interruptible::current(), {}};
  if (loop.scope && grains > kGrainsBetweenPolls) loop.step = grain * kGrainsBetweenPolls;
  if (threads > 1) {
    const int64_t alone = loop.step;
    loop.step =
        std::min(alone, grain * std::max<int64_t>(1, grains / (threads * kRangesPerThread)));
    std::fegetenv(&loop.mode);
    if (pool->try_run(loop, threads - 1)) return raise_fp_flags(loop.flags);
    loop.step = alone;
  }
  loop.work();
}

}  // namespace pyops

int pyops_get_num_threads() { return pyops::thread_count; }

void pyops_set_num_threads(int count) {
  pyops::thread_count = std::clamp(count, 1, PYOPS_MAX_THREADS);
  pyops::pool->retire_if_over(pyops::thread_count - 1);
}
