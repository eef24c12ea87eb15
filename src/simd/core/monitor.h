// A mutex and a condition variable. The standard ones are compiled into libstdc++.so.
//
// Note [No C++ runtime]
// The library uses only the headers of the C++ library. A process has one libstdc++.so.6, the first
// that is loaded, so the system's would displace the newer one that conda's SciPy needs. It would
// also tie a wheel to the release of the machine that built it.
#pragma once

#include <pthread.h>
#include <time.h>

namespace pyops {

class Mutex {
 public:
  void lock() { pthread_mutex_lock(&handle_); }
  void unlock() { pthread_mutex_unlock(&handle_); }

 private:
  friend class Condition;
  pthread_mutex_t handle_ = PTHREAD_MUTEX_INITIALIZER;
};

// A wait may end early. The caller holds the mutex.
class Condition {
 public:
  Condition() {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&handle_, &attributes);
    pthread_condattr_destroy(&attributes);
  }

  void notify_one() { pthread_cond_signal(&handle_); }
  void notify_all() { pthread_cond_broadcast(&handle_); }
  void wait(Mutex& mutex) { pthread_cond_wait(&handle_, &mutex.handle_); }

  void wait_for(Mutex& mutex, int milliseconds) {
    constexpr long kSecond = 1'000'000'000;
    timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_nsec += milliseconds * (kSecond / 1000);
    end.tv_sec += end.tv_nsec / kSecond;
    end.tv_nsec %= kSecond;
    pthread_cond_timedwait(&handle_, &mutex.handle_, &end);
  }

 private:
  pthread_cond_t handle_;
};

}  // namespace pyops
