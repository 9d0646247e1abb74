// Four threads meet five times, in ways that call no pthread function. One works for 120 ms in each
// round and the others for 20 ms, so the efficiency is (120 + 3 * 20) / (4 * 120) = 0.375.
#include <barrier>
#include <chrono>
#include <string>
#include <tbb/concurrent_queue.h>
#include <thread>
#include <vector>

constexpr int THREADS = 4, ROUNDS = 5;
static std::barrier barrier(THREADS);
static tbb::concurrent_bounded_queue<int> turns[THREADS];

static void meet_at_barrier(int) {
    barrier.arrive_and_wait(); // barrier
    asm volatile("");          // Keeps that call from becoming a jump.
}

static void meet_by_queues(int id) {
    int turn;
    if (id != 0)
        turns[id].pop(turn); // tbb
    for (int other = 1; id == 0 && other < THREADS; other++)
        turns[other].push(0);
}

int main(int argc, char **argv) {
    auto meet = argc > 1 && std::string(argv[1]) == "tbb" ? meet_by_queues : meet_at_barrier;
    auto work = [meet](int id) {
        for (int round = 0; round < ROUNDS; round++) {
            std::this_thread::sleep_for(std::chrono::milliseconds(id ? 20 : 120));
            meet(id);
        }
    };
    std::vector<std::jthread> team;
    for (int id = 1; id < THREADS; id++)
        team.emplace_back(work, id);
    work(0);
}
