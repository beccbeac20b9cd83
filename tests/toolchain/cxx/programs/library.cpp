/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A little of each part of the library. The host's build prints the same.
 */
#include <algorithm>
#include <charconv>
#include <chrono>
#include <coroutine>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <random>
#include <ranges>
#include <regex>
#include <sstream>
#include <thread>
#include <unordered_set>
#include <variant>

using namespace std;

struct Squares {
    struct promise_type {
        int value;
        Squares get_return_object()
        {
            return { coroutine_handle<promise_type>::from_promise(*this) };
        }
        suspend_always initial_suspend() { return {}; }
        suspend_always final_suspend() noexcept { return {}; }
        suspend_always yield_value(int next) { value = next; return {}; }
        void return_void() {}
        void unhandled_exception() { throw; }
    };
    coroutine_handle<promise_type> handle;
    ~Squares() { handle.destroy(); }
};

static Squares squares(int count)
{
    for (int i = 1; i <= count; i++) {
        co_yield i * i;
    }
    throw range_error("no more squares");
}

template <class Error> static void expect(const function<void()> &action)
{
    try {
        action();
        cout << "nothing thrown\n";
    } catch (const Error &) {
        cout << "thrown\n";
    }
}

int main()
{
    map<string, int> counts;
    for (string word; cin >> word && word != ".";) {
        counts[word]++;
    }
    {
        ofstream file(filesystem::path("a/b.txt").filename());
        for (auto &[word, count] : counts) {
            file << left << setw(8) << quoted(word) << count << '\n';
        }
    }
    ifstream file("b.txt");
    cout << file.seekg(0, ios::end).tellg() << '\n' << file.seekg(0).rdbuf()
         << boolalpha << ifstream("missing").fail() << '\n';

    namespace fs = filesystem;
    fs::create_directories("top/inner");
    fs::rename("b.txt", "top/inner/c.txt");
    fs::resize_file("top/inner/c.txt", 7);
    for (auto &entry : fs::recursive_directory_iterator("top")) {
        cout << fs::relative(entry) << ' '
             << (entry.is_directory() ? 0 : entry.file_size()) << '\n';
    }
    cout << fs::remove_all("top") << ' ' << fs::exists("top") << '\n';
    expect<fs::filesystem_error>([] { fs::current_path("top"); });

    double number;
    long whole;
    istringstream("-2.5e-3 ff") >> number >> hex >> whole;
    cout << number << ' ' << whole << ' ' << scientific << 1e100 / 3 << ' '
         << hexfloat << 0.75 << defaultfloat << ' ' << to_string(1.5f) << '\n';
    char text[40];
    cout << string(text, to_chars(text, end(text), 0.1 + 0.2).ptr) << '\n';
    wostringstream wide;
    wide << L"wide" << 12;
    cout << wide.str().size() << '\n';

    mt19937_64 random(5);
    vector<unsigned> values(1000);
    ranges::generate(values, [&] { return random() % 500; });
    ranges::sort(values);
    cout << unordered_set(values.begin(), values.end()).size();
    for (unsigned value : values | views::reverse | views::take(30) |
                          views::filter([](unsigned n) { return n % 3; })) {
        cout << ' ' << value;
    }
    cout << '\n' << regex_replace("x=1, yy=22", regex(R"((\w+)=(\d+))"),
                                  "$2:$1") << '\n';

    using namespace chrono;
    auto start = steady_clock::now();
    this_thread::sleep_for(2ms);
    cout << (steady_clock::now() - start >= 2ms) << ' '
         << sys_days(2024y / February / last).time_since_epoch().count()
         << '\n';

    expect<range_error>([] {
        for (Squares source = squares(3);;) {
            source.handle.resume();
            cout << source.handle.promise().value << ' ';
        }
    });
    expect<out_of_range>([&] { values.at(1000) = 0; });
    expect<invalid_argument>([] { stoi("x"); });
    expect<bad_variant_access>([] { get<int>(variant<int, char>('a')); });
    expect<regex_error>([] { regex("("); });
    expect<ios::failure>([] { ifstream("missing").exceptions(ios::failbit); });
}
