// SPDX-License-Identifier: GPL-2.0-or-later
// Threads, exceptions and files, with the same output as on the host.
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <latch>
#include <thread>
#include <vector>

static std::atomic<int> destroyed;

struct Counted {
    int value = 0;
    ~Counted() { destroyed++; }
};

static int thrower(int number)
{
    thread_local Counted own;

    for (int n = 0; n < 50; n++) {
        try {
            Counted inner;
            throw n;
        } catch (int caught) {
            own.value += caught;
        }
    }
    throw std::runtime_error(std::to_string(own.value + number));
}

int main()
{
    std::vector<std::future<int>> futures;
    std::vector<std::thread> threads;
    std::latch ready(4);

    for (int n = 0; n < 4; n++) {
        std::packaged_task<int()> task([&, n] {
            ready.arrive_and_wait();
            return thrower(n);
        });
        futures.push_back(task.get_future());
        threads.emplace_back(std::move(task));
    }
    for (int n = 0; n < 4; n++) {
        threads[n].join();
        try {
            futures[n].get();
        } catch (const std::exception &error) {
            std::cout << error.what() << ' ';
        }
    }
    std::cout << destroyed << ' ' << std::async([] { return 1.5; }).get();

    namespace fs = std::filesystem;
    fs::create_directories("tree/inner");
    std::ofstream("tree/inner/file") << "text";
    fs::create_symlink("inner/file", "tree/link");
    fs::copy_file("tree/link", "tree/copy");
    std::cout << ' ' << fs::file_size("tree/copy") << ' '
              << fs::remove_all("tree") << '\n';
}
