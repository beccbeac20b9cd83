/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is done to the sums of a product: the fields of B.FPATR, and the
 * operands that they bring. docs/matrix.md has their meaning.
 */
#ifndef COMMON_TILEOP_FIXP_HPP
#define COMMON_TILEOP_FIXP_HPP

#include "../pto_tile.hpp"

namespace pto {

/* Those with a V take a parameter for each column. */
enum class FixpPreQuantMode {
    None = 0,
    F322F16 = 1,
    VREQS8Pre = 2,
    REQS8Pre = 3,
    VDEQF16 = 4,
    DEQF16 = 5,
    VSHIFTS322S16 = 12,
    SHIFTS322S16 = 13,
    F322BF16 = 16,
    QF322S4Pre = 17,
    VQF322S4Pre = 18,
    QF322S16Pre = 19,
    VQF322S16Pre = 20,
    VQF322S8Pre = 23,
    QF322S8Pre = 24,
    QF322HIF8Pre = 25,
    QF322FP8Pre = 26,
    QF322F32Pre = 27,
    VQF322HIF8Pre = 28,
    QF322F16Pre = 32,
    VQF322F16Pre = 33,
    QF322BF16Pre = 34,
    QS322BF16Pre = 35,
    VQF322BF16Pre = 36,
    VQF322FP8Pre = 37,
    VQF322F32Pre = 38,
    VQS322BF16Pre = 39,
};

namespace fixp {

struct Settings {
    FixpPreQuantMode mode = FixpPreQuantMode::None;
    bool has_parameter = false;
    /* 1 is ReLU, 2 has one slope, and 3 one for each column. */
    int relu = 0;
    int group_columns = 0;
    bool max_abs = false;

    constexpr bool takes_integers() const
    {
        int code = int(mode);

        return (code >= 2 && code <= 20 && code != 16) || code == 35 ||
               code == 39;
    }

    constexpr Settings with(auto Settings::*field, auto value) const
    {
        Settings changed = *this;

        changed.*field = value;
        return changed;
    }
};

/* It points to its tiles, which must outlive it. */
template <Settings Chosen = Settings{}, class Scales = detail::Absent,
          class Slopes = detail::Absent, class RowsIn = detail::Absent,
          class RowsOut = detail::Absent, class Groups = detail::Absent>
struct Options {
    static constexpr Settings settings = Chosen;

    std::uint64_t parameter = 0, slope = 0;
    const Scales *scales = nullptr;
    const Slopes *slopes = nullptr;
    const RowsIn *rows_in = nullptr;
    RowsOut *rows_out = nullptr;
    Groups *groups = nullptr;

    auto relu() const
    {
        return with<Chosen.with(&Settings::relu, 1)>(slopes, rows_in, rows_out,
                                                     groups);
    }

    /* The slope is an FP19. */
    auto lrelu(std::uint64_t negative_slope) const
    {
        auto leaky = with<Chosen.with(&Settings::relu, 2)>(slopes, rows_in,
                                                           rows_out, groups);

        leaky.slope = negative_slope;
        return leaky;
    }

    auto prelu(const is_tile_data_v auto &each_column) const
    {
        return with<Chosen.with(&Settings::relu, 3)>(&each_column, rows_in,
                                                     rows_out, groups);
    }

    auto row_max(is_tile_data_v auto &out) const
    {
        return with<Chosen>(slopes, rows_in, &out, groups);
    }

    auto row_max(const is_tile_data_v auto &in, is_tile_data_v auto &out) const
    {
        return with<Chosen>(slopes, &in, &out, groups);
    }

    template <int Columns> auto group_max(is_tile_data_v auto &out) const
    {
        static_assert(Columns == 8 || (Columns % 16 == 0 && Columns >= 16 &&
                                       Columns <= 128),
                      "a group has 8 columns, or a multiple of 16 up to 128");
        return with<Chosen.with(&Settings::group_columns, Columns)>(
            slopes, rows_in, rows_out, &out);
    }

    auto max_abs() const
    {
        return with<Chosen.with(&Settings::max_abs, true)>(slopes, rows_in,
                                                           rows_out, groups);
    }

    static constexpr bool has_maxima =
        detail::is_present<RowsOut> || detail::is_present<Groups>;

    auto only_maxima() const
    {
        using detail::Absent;

        return Options<Settings{.group_columns = Chosen.group_columns,
                                .max_abs = Chosen.max_abs},
                       Absent, Absent, RowsIn, RowsOut, Groups>{
            0, 0, nullptr, nullptr, rows_in, rows_out, groups};
    }

    auto without_maxima() const
    {
        return Options<Settings{Chosen.mode, Chosen.has_parameter, Chosen.relu},
                       Scales, Slopes>{parameter, slope, scales, slopes};
    }

    template <Settings Next, class S, class In, class Out, class G>
    Options<Next, Scales, S, In, Out, G> with(const S *s, const In *in,
                                              Out *out, G *g) const
    {
        return {parameter, slope, scales, s, in, out, g};
    }
};

template <class T> concept is_options = requires { T::settings; };

inline Options<> keep_acc()
{
    return {};
}

inline Options<Settings{FixpPreQuantMode::F322F16}> f16()
{
    return {};
}

inline Options<Settings{FixpPreQuantMode::F322BF16}> bf16()
{
    return {};
}

template <FixpPreQuantMode Mode>
Options<Settings{Mode, true}> scalar(std::uint64_t parameter)
{
    return {parameter};
}

template <FixpPreQuantMode Mode, is_tile_data_v Scales>
Options<Settings{Mode}, Scales> vector(const Scales &each_column)
{
    return {0, 0, &each_column};
}

inline auto s8(std::uint64_t parameter)
{
    return scalar<FixpPreQuantMode::QF322S8Pre>(parameter);
}

auto s8(const is_tile_data_v auto &each_column)
{
    return vector<FixpPreQuantMode::VQF322S8Pre>(each_column);
}

}
}

#endif
