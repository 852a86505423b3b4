//! The table.

use std::sync::LazyLock;

use super::{
    UserFunction,
    row::{Extra, Row, fixed, internal, rule},
};
use crate::{
    Lane::{self, Bool, F32, F64, I32, I64, I128},
    Type,
    typing::{
        Param::{Bytes, Date, Double, Integer, Text},
        choice, compare, numbers, text, time,
    },
};

const EXACT: &[Lane] = &[I32, I64, I128];
const FLOATS: &[Lane] = &[F32, F64];
const ORDERED: &[Lane] = &[I32, I64, I128, F32, F64];
const TEXT: Lane = Lane::Text;
const BY_ZERO: &str = "division by zero";
const BAD_CAST: &str = "a value that cannot be converted";
const TOO_LONG: &str = "a result that is too long";

/// A function from DOUBLE to DOUBLE.
fn real(usage: &'static str, path: &'static str) -> Row {
    fixed(usage, &[Double], Type::Double, path)
}

/// A number from a date.
fn of_date(usage: &'static str, path: &'static str) -> Row {
    rule(usage, time::of_date).body(path, &[I32], I32)
}

/// Adds the bodies that multiply exact values.
fn products(row: Row) -> Row {
    let row =
        row.body("exact::multiply_i32", &[I32, I32], I32).checked().body("exact::multiply_wide", &[I32, I32], I64);
    let row = row.body("exact::multiply_small", &[I64, I64], I64).checked();
    row.body("exact::multiply_i64", &[I64, I64], I64).checked().body("exact::multiply", &[I128, I128], I128).checked()
}

/// Adds the bodies of an integer division. SIMD has none, but DOUBLE divides 32-bit integers exactly.
fn divisions(row: Row, narrow: &'static str, wide: &'static str) -> Row {
    row.body(narrow, &[I32, I32], I32)
        .checked()
        .costly(wide, &[I64, I64], I64)
        .costly(wide, &[I128, I128], I128)
        .checked()
}

/// What every user-defined function has in common.
pub(super) static USER: LazyLock<Row> = LazyLock::new(|| internal("USER"));

macro_rules! functions {
    ($($section:literal { $($(#[doc = $about:literal])+ $variant:ident = $row:expr;)+ })+) => {
        /// The scalar functions. Those with no body never appear in a typed tree: `a > b` is `b < a`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $($($(#[doc = $about])+ $variant,)+)+
            /// One that an embedder defines.
            User(&'static UserFunction),
        }

        impl Function {
            /// The place of its row.
            pub(crate) fn place(self) -> usize {
                enum Place { $($($variant,)+)+ User }
                (match self { $($(Self::$variant => Place::$variant,)+)+ Self::User(_) => Place::User }) as usize
            }
        }

        pub(super) static ROWS: LazyLock<Vec<Row>> =
            LazyLock::new(|| vec![$($($row.listed(Function::$variant, $section, concat!($($about),+)),)+)+]);
    };
}

functions! {
    "Arithmetic" {
        /// The sum. Also joins two texts, and adds days to a date.
        Add = rule("+(a, b)", numbers::add).commutes()
            .each("exact::add", 2, EXACT).checked().each("float::add", 2, FLOATS);
        /// The difference. Also takes days from a date, and gives the days between two dates.
        Subtract = rule("-(a, b)", numbers::add)
            .each("exact::subtract", 2, EXACT).checked().each("float::subtract", 2, FLOATS);
        /// The product.
        Multiply = products(rule("*(a, b)", numbers::multiply)).commutes().each("float::multiply", 2, FLOATS);
        /// The quotient, as a float. Dividing an integer or a decimal by zero is an error.
        Divide = rule("/(a, b)", numbers::divide).each("float::divide", 2, FLOATS);
        /// The quotient of two exact numbers that were made DOUBLE.
        DivideExact = internal("/").each("float::divide_nonzero", 2, &[F64]).fails_on(BY_ZERO);
        /// The quotient of integers, rounded towards zero. Of other numbers, the same as `/`.
        Quotient = divisions(rule("// DIV(a, b)", numbers::quotient), "divide::quotient_i32", "divide::quotient")
            .fails_on(BY_ZERO);
        /// The remainder, with the sign of `a`.
        Remainder = divisions(rule("% MOD(a, b)", numbers::remainder), "divide::remainder_i32", "divide::remainder")
            .fails_on(BY_ZERO)
            .costly("float::remainder", &[F32, F32], F32).costly("float::remainder", &[F64, F64], F64);
        /// The quotient by a positive constant, rounded down.
        DivideDown = divisions(internal("DIVIDE_DOWN"), "divide::down_i32", "divide::down");
        /// What that leaves.
        Modulo = divisions(internal("MODULO"), "divide::modulo_i32", "divide::modulo");
        /// `-x`.
        Negate = rule("NEGATE(x)", numbers::signed).each("exact::negate", 1, EXACT).checked().each("float::negate", 1, FLOATS);
        /// The absolute value.
        Abs = rule("ABS(x)", numbers::signed).each("exact::abs", 1, EXACT).checked().each("float::abs", 1, FLOATS);
        /// -1, 0 or 1. NaN gives 0.
        Sign = rule("SIGN(x)", numbers::sign).converts("order::sign", ORDERED, I32);
    }
    "Rounding" {
        /// The greatest whole number that is not above `x`.
        Floor = rule("FLOOR(x)", numbers::round).each("float::floor", 1, FLOATS);
        /// The least whole number that is not below `x`.
        Ceil = rule("CEIL CEILING(x)", numbers::round).each("float::ceil", 1, FLOATS);
        /// `x` rounded half away from zero. `digits` may be negative, and is a literal unless `x` is a float.
        Round = rule("ROUND(x[, digits])", numbers::round)
            .each("float::round", 1, FLOATS).body("float::round_to", &[F64, I64], F64);
        /// `x` rounded towards zero, with `digits` as for `ROUND`.
        Trunc = rule("TRUNC TRUNCATE(x[, digits])", numbers::round)
            .each("float::trunc", 1, FLOATS).body("float::trunc_to", &[F64, I64], F64);
    }
    "Powers and logarithms" {
        /// The square root.
        Sqrt = real("SQRT(x)", "float::sqrt").cheap();
        /// The cube root.
        Cbrt = real("CBRT(x)", "real::cbrt");
        /// `x` to the power `y`, as a DOUBLE. Also written `x ^ y`.
        Power = rule("POWER POW(x, y)", numbers::power).costly("real::power", &[F64, F64], F64);
        /// `POWER(x, 2)`.
        Square = internal("SQUARE").each("float::square", 1, &[F64]);
        /// e to the power `x`.
        Exp = real("EXP(x)", "series::exp").cheap();
        /// The natural logarithm.
        Ln = real("LN(x)", "series::ln").cheap();
        /// The logarithm to base 10.
        Log10 = real("LOG10 LOG(x)", "real::log10");
        /// The logarithm to base 2.
        Log2 = real("LOG2(x)", "real::log2");
        /// The logarithm to any base.
        Log = fixed("LOG(base, x)", &[Double, Double], Type::Double, "real::log");
        /// Whether `x` is NaN.
        IsNan = fixed("ISNAN IS_NAN(x)", &[Double], Type::Bool, "float::is_nan").cheap();
        /// Whether `x` is infinite.
        IsInf = fixed("ISINF IS_INF(x)", &[Double], Type::Bool, "float::is_infinite").cheap();
        /// Whether `x` is neither.
        IsFinite = fixed("ISFINITE IS_FINITE(x)", &[Double], Type::Bool, "float::is_finite").cheap();
    }
    "Trigonometry" {
        /// The DOUBLE nearest to π.
        Pi = rule("PI()", numbers::pi);
        /// The sine of `x` radians.
        Sin = real("SIN(x)", "series::sin").cheap().checked().costly("real::sin", &[F64], F64);
        /// The cosine.
        Cos = real("COS(x)", "series::cos").cheap().checked().costly("real::cos", &[F64], F64);
        /// The tangent.
        Tan = real("TAN(x)", "real::tan");
        /// The cotangent.
        Cot = real("COT(x)", "real::cot");
        /// The inverse sine.
        Asin = real("ASIN(x)", "real::asin");
        /// The inverse cosine.
        Acos = real("ACOS(x)", "real::acos");
        /// The inverse tangent.
        Atan = real("ATAN(x)", "series::atan").cheap();
        /// The angle of the point (`x`, `y`), from -π to π.
        Atan2 = fixed("ATAN2(y, x)", &[Double, Double], Type::Double, "series::atan2").cheap();
        /// The hyperbolic sine.
        Sinh = real("SINH(x)", "series::sinh").cheap();
        /// The hyperbolic cosine.
        Cosh = real("COSH(x)", "series::cosh").cheap();
        /// The hyperbolic tangent.
        Tanh = real("TANH(x)", "series::tanh").cheap();
        /// The inverse hyperbolic sine.
        Asinh = real("ASINH(x)", "real::asinh");
        /// The inverse hyperbolic cosine.
        Acosh = real("ACOSH(x)", "real::acosh");
        /// The inverse hyperbolic tangent.
        Atanh = real("ATANH(x)", "real::atanh");
        /// `x` radians in degrees.
        Degrees = real("DEGREES(x)", "float::degrees").cheap();
        /// `x` degrees in radians.
        Radians = real("RADIANS(x)", "float::radians").cheap();
    }
    "Bits" {
        /// The bits that both integers have.
        BitAnd = rule("&(a, b)", numbers::bitwise).commutes().each("bits::and", 2, EXACT);
        /// The bits that either has.
        BitOr = rule("|(a, b)", numbers::bitwise).commutes().each("bits::or", 2, EXACT);
        /// The bits that just one has.
        BitXor = rule("XOR(a, b)", numbers::bitwise).commutes().each("bits::xor", 2, EXACT);
        /// Every one of 64 bits inverted.
        BitNot = rule("~(a)", numbers::bit_not);
        /// `a` times 2 to the power `b`. Overflow and a negative `b` are errors.
        ShiftLeft = rule("<<(a, b)", numbers::shift)
            .costly("bits::shift_left", &[I64, I64], I64).costly("bits::shift_left", &[I128, I64], I128)
            .fails_on("overflow or a negative shift");
        /// `a` divided by 2 to the power `b`, rounded down. A negative `b` is an error.
        ShiftRight = rule(">>(a, b)", numbers::shift)
            .body("bits::shift_right", &[I64, I64], I64).body("bits::shift_right", &[I128, I64], I128).fails_on("a negative shift");
        /// How many of 64 bits are set.
        BitCount = rule("BIT_COUNT(a)", numbers::bit_count).converts("bits::count", &[I64, I128], I32);
    }
    "Comparison and choice" {
        /// Whether they are equal. NaN equals NaN, and -0.0 equals 0.0.
        Equal = rule("=(a, b)", compare::compare).commutes()
            .compares("order::equal", ORDERED).compares("text::equal", &[TEXT]);
        /// Whether they differ. Also written `a != b`.
        NotEqual = rule("<>(a, b)", compare::compare);
        /// Whether `a` comes first. NaN is greater than every number, and text compares as unsigned bytes.
        Less = rule("<(a, b)", compare::compare).compares("order::less", ORDERED).compares("text::less", &[TEXT]);
        /// Whether `b` does not come first.
        LessOrEqual = rule("<=(a, b)", compare::compare);
        /// Whether `b` comes first.
        Greater = rule(">(a, b)", compare::compare);
        /// Whether `a` does not come first.
        GreaterOrEqual = rule(">=(a, b)", compare::compare);
        /// Whether the first argument is among the others, which are literals and not NULL.
        InSet = internal("IN_SET");
        /// The greatest argument that is not NULL.
        Greatest = rule("GREATEST(a, ...)", choice::extreme).commutes().skips_nulls()
            .each("order::greatest", 2, ORDERED).each("text::greatest", 2, &[TEXT]);
        /// The least argument that is not NULL.
        Least = rule("LEAST(a, ...)", choice::extreme).commutes().skips_nulls()
            .each("order::least", 2, ORDERED).each("text::least", 2, &[TEXT]);
        /// `a` where the condition is TRUE, and otherwise `b`.
        If = rule("IF IIF(condition, a, b)", choice::if_else);
        /// The first argument that is not NULL.
        Coalesce = rule("COALESCE IFNULL NVL(a, ...)", choice::coalesce);
        /// NULL where they are equal, and otherwise `a`.
        NullIf = rule("NULLIF(a, b)", choice::null_if);
        /// `x`, or NULL where computing it is an error.
        Try = rule("TRY(x)", choice::or_null);
    }
    "Casts" {
        /// The same values under another type, which must hold them.
        Retype = internal("CAST");
        /// A value in another kind of lane.
        Cast = internal("CAST")
            .converts("cast::to_float", &[I32, I64, I128], F32).converts("cast::shorten", &[F64], F32).checked()
            .converts("cast::to_double", &[I32, F32], F64).converts("cast::small_to_double", &[I64], F64).checked()
            .converts("cast::to_double", &[I64, I128], F64)
            .converts("cast::float_to_i32", &[F32], I32).checked().converts("cast::double_to_i32", &[F64], I32).checked()
            .converts("cast::double_to_i64", &[F64], I64).checked().converts("cast::double_to_i128", &[F64], I128).checked()
            .converts("cast::exact_to_text", &[I128], TEXT).given(Extra::ArgumentType)
            .converts("cast::float_to_text", FLOATS, TEXT).converts("cast::binary_to_text", &[TEXT], TEXT).checked()
            .converts("cast::parse_bool", &[TEXT], Bool).checked()
            .converts("cast::parse_float", &[TEXT], F32).converts("cast::parse_float", &[TEXT], F64).checked()
            .converts("cast::parse_exact", &[TEXT], I128).given(Extra::ResultType).fails_on(BAD_CAST);
        /// A value in a finer unit, or a decimal to or from a float. The second argument is the ratio.
        CastScaled = products(internal("CAST"))
            .body("cast::decimal_to_double", &[I32, F64], F64).body("cast::decimal_to_double", &[I64, F64], F64)
            .body("cast::decimal_to_double", &[I128, F64], F64)
            .body("cast::double_to_decimal", &[F64, F64], I128).fails_on(BAD_CAST);
        /// A value in a coarser unit, rounded half away from zero. The second argument is the ratio.
        CastRounded = divisions(internal("CAST"), "divide::nearest_i32", "divide::nearest");
    }
    "Text" {
        /// The two joined. A value that is not text is cast to it.
        Join = rule("||(a, b)", text::join).each("text::join", 2, &[TEXT]);
        /// The arguments that are not NULL, joined.
        Concat = rule("CONCAT(a, ...)", text::concat);
        /// The number of characters.
        Length = rule("LENGTH LEN CHAR_LENGTH CHARACTER_LENGTH(text)", text::length)
            .body("scan::length", &[TEXT], I32).tiered();
        /// The number of bytes in a text or a binary value. `LENGTH` of binary is the same.
        ByteLength = rule("OCTET_LENGTH BYTE_LENGTH STRLEN(bytes)", text::length).body("text::byte_length", &[TEXT], I32);
        /// The number of runs of characters that are not white space, as Unicode defines it.
        CountWords = rule("CountWords COUNT_WORDS(text)", text::length).body("scan::count_words", &[TEXT], I32).tiered();
        /// In upper case, by Unicode's full mapping: `ß` becomes `SS`.
        Upper = fixed("UPPER UCASE(text)", &[Text], Type::Text, "text::upper");
        /// In lower case.
        Lower = fixed("LOWER LCASE(text)", &[Text], Type::Text, "text::lower");
        /// `length` characters from `start`, which counts from 1, or from the end if it is negative.
        /// A negative `length` takes the characters before `start`.
        Substring = fixed("SUBSTR SUBSTRING(text, start[, length])", &[Text, Integer, Integer], Type::Text, "text::substring").slices()
            .default(i64::MAX);
        /// The first `n` characters, or all but the last `-n`.
        Left = fixed("LEFT(text, n)", &[Text, Integer], Type::Text, "text::left").slices();
        /// The last `n` characters, or all but the first `-n`.
        Right = fixed("RIGHT(text, n)", &[Text, Integer], Type::Text, "text::right").slices();
        /// Without spaces, or any of `characters`, at either end.
        Trim = fixed("TRIM BTRIM(text[, characters])", &[Text, Text], Type::Text, "text::trim").slices().default(" ");
        /// The same, at the start only.
        TrimStart = fixed("LTRIM(text[, characters])", &[Text, Text], Type::Text, "text::trim_start").slices().default(" ");
        /// The same, at the end only.
        TrimEnd = fixed("RTRIM(text[, characters])", &[Text, Text], Type::Text, "text::trim_end").slices().default(" ");
        /// Cut to `length` characters, or filled to it at the start with spaces or `filler`.
        PadStart = fixed("LPAD(text, length[, filler])", &[Text, Integer, Text], Type::Text, "text::pad_start")
            .default(" ").fails_on("an empty filler or a result that is too long");
        /// The same, filled at the end.
        PadEnd = fixed("RPAD(text, length[, filler])", &[Text, Integer, Text], Type::Text, "text::pad_end")
            .default(" ").fails_on("an empty filler or a result that is too long");
        /// `n` copies joined.
        Repeat = fixed("REPEAT(text, n)", &[Text, Integer], Type::Text, "text::repeat").fails_on(TOO_LONG);
        /// The characters in reverse order.
        Reverse = fixed("REVERSE(text)", &[Text], Type::Text, "text::reverse");
        /// The first character's code point, or 0 for the empty text.
        CodePoint = fixed("ASCII UNICODE(text)", &[Text], Type::BIGINT, "text::code_point");
        /// The character with this code point.
        Character = fixed("CHR(n)", &[Integer], Type::Text, "text::character").fails_on("a number that is no code point");
        /// Two upper-case hexadecimal digits for each byte.
        Hex = fixed("HEX TO_HEX(bytes)", &[Bytes], Type::Text, "text::hex");
        /// An integer's 64 bits in hexadecimal, without leading zeros.
        HexOfInteger = rule("HEX TO_HEX(n)", text::hex_of_integer).body("text::hex_of_integer", &[I128], TEXT);
        /// The bytes that these pairs of hexadecimal digits stand for.
        Unhex = fixed("UNHEX FROM_HEX(text)", &[Text], Type::Binary, "text::unhex").fails_on("text that is not hexadecimal");
    }
    "Searching" {
        /// Whether `part` occurs in it. Also written `text CONTAINS part`.
        Contains = fixed("CONTAINS(text, part)", &[Bytes, Bytes], Type::Bool, "search::contains")
            .given(Extra::Pattern);
        /// Whether it starts with `part`.
        StartsWith = fixed("STARTS_WITH PREFIX(text, part)", &[Bytes, Bytes], Type::Bool, "search::starts_with");
        /// Whether it ends with `part`.
        EndsWith = fixed("ENDS_WITH SUFFIX(text, part)", &[Bytes, Bytes], Type::Bool, "search::ends_with");
        /// Where `part` first occurs, in characters from 1, or 0. Also written `POSITION(part IN text)`.
        Find = fixed("STRPOS INSTR(text, part)", &[Text, Text], Type::BIGINT, "search::find").given(Extra::Pattern);
        /// With each `part` replaced by `other`.
        Replace = fixed("REPLACE(text, part, other)", &[Text, Text, Text], Type::Text, "search::replace")
            .given(Extra::Pattern).fails_on(TOO_LONG);
        /// The `n`th piece between separators, from 1, or from the end if `n` is negative. Empty if there is none.
        SplitPart = fixed("SPLIT_PART(text, separator, n)", &[Text, Text, Integer], Type::Text, "search::split_part").slices()
            .given(Extra::Pattern);
        /// Whether all of it matches, where `%` is any characters and `_` is one. Also written
        /// `text LIKE pattern [ESCAPE character]`.
        Like = rule("LIKE(text, pattern[, escape])", text::like);
        /// The same, in any letter case.
        Ilike = rule("ILIKE(text, pattern[, escape])", text::like);
        /// LIKE, for a pattern that has `%` and no other wildcard.
        LikePieces = internal("LIKE").compares("like::matches", &[TEXT]).given(Extra::Pattern);
        /// The regular expression for a LIKE pattern with its escape character, which may be empty.
        LikeToRegex = internal("LIKE_TO_REGEX").each("regexp::from_like", 2, &[TEXT]).fails_on("a bad ESCAPE");
        /// Whether the regular expression matches anywhere. The syntax is that of Rust's `regex` crate.
        Regexp = rule("REGEXP REGEXP_MATCHES REGEXP_CONTAINS REGEXP_LIKE(text, pattern)", text::regexp)
            .compares("regexp::matches", &[TEXT]).given(Extra::Pattern);
        /// The first match, or one of its groups. Empty if there is none.
        RegexpExtract = fixed("REGEXP_EXTRACT(text, pattern[, group])", &[Text, Text, Integer], Type::Text, "regexp::extract").slices()
            .default(0).given(Extra::Pattern);
        /// With the first match replaced by `other`, in which `\1` is a group. The option `'g'` replaces every match.
        RegexpReplace = fixed("REGEXP_REPLACE(text, pattern, other[, options])", &[Text, Text, Text, Text], Type::Text, "regexp::replace")
            .default("").given(Extra::Pattern).fails_on("an option other than 'g', or a result that is too long");
    }
    "Dates and times" {
        /// One part, as a number. Also written `EXTRACT(part FROM value)`.
        DatePart = rule("DATE_PART DATEPART(part, value)", time::part);
        /// The year of a date or a timestamp.
        Year = of_date("YEAR(date)", "date::year");
        /// The quarter, from 1.
        Quarter = of_date("QUARTER(date)", "date::quarter");
        /// The month, from 1.
        Month = of_date("MONTH(date)", "date::month");
        /// The week of the year, as in ISO 8601.
        Week = of_date("WEEK WEEKOFYEAR(date)", "date::week");
        /// The year to which that week belongs.
        IsoYear = of_date("ISOYEAR(date)", "date::iso_year");
        /// The day of the month.
        Day = of_date("DAY DAYOFMONTH(date)", "date::day");
        /// The day of the year, from 1.
        DayOfYear = of_date("DAYOFYEAR DOY(date)", "date::day_of_year");
        /// The day of the week, from 0 for Sunday.
        DayOfWeek = of_date("DAYOFWEEK DOW(date)", "date::day_of_week");
        /// The day of the week, from 1 for Monday.
        IsoDayOfWeek = of_date("ISODOW(date)", "date::iso_day_of_week");
        /// The hour of a time or a timestamp.
        Hour = rule("HOUR(time)", time::of_clock);
        /// The minute.
        Minute = rule("MINUTE(time)", time::of_clock);
        /// The whole seconds.
        Second = rule("SECOND(time)", time::of_clock);
        /// The start of the unit that holds the value, in the value's own type. Weeks start on Monday.
        DateTrunc = rule("DATE_TRUNC DATETRUNC TIMESTAMP_TRUNC(unit, value)", time::truncate);
        /// The first day of a date's period of so many months.
        StartOfMonths = internal("START_OF_MONTHS").costly("date::start_of_months", &[I32, I32], I64);
        /// The value moved by `n` units. Also written `value + INTERVAL n unit`. A day that the month lacks becomes its last.
        DateAdd = rule("DATE_ADD DATEADD TIMESTAMP_ADD(unit, n, value)", time::add);
        /// A date moved by months.
        AddMonths = internal("ADD_MONTHS").costly("date::add_months", &[I32, I64], I32).checked();
        /// How many starts of a unit lie after `from`, up to `to`. For weeks, the days between them divided by 7.
        DateDiff = rule("DATE_DIFF DATEDIFF(unit, from, to)", time::difference);
        /// The last day of the month.
        LastDay = fixed("LAST_DAY(date)", &[Date], Type::Date, "date::last_day").checked();
        /// The date with these parts.
        MakeDate = fixed("MAKE_DATE(year, month, day)", &[Integer, Integer, Integer], Type::Date, "date::make")
            .fails_on("a day that does not exist");
        /// The same as `CAST(value AS DATE)`.
        ToDate = rule("DATE(value)", time::to_date);
        /// The timestamp that is `n` seconds after 1970-01-01 00:00 UTC.
        TimestampSeconds = rule("TIMESTAMP_SECONDS(n)", time::from_epoch);
        /// The same for milliseconds.
        TimestampMillis = rule("TIMESTAMP_MILLIS(n)", time::from_epoch);
        /// The same for microseconds.
        TimestampMicros = rule("TIMESTAMP_MICROS(n)", time::from_epoch);
        /// The same for nanoseconds.
        TimestampNanos = rule("TIMESTAMP_NANOS(n)", time::from_epoch);
        /// Whole seconds since 1970-01-01 00:00.
        UnixSeconds = rule("UNIX_SECONDS(value)", time::to_epoch);
        /// The same for milliseconds.
        UnixMillis = rule("UNIX_MILLIS EPOCH_MS(value)", time::to_epoch);
        /// The same for microseconds.
        UnixMicros = rule("UNIX_MICROS EPOCH_US(value)", time::to_epoch);
        /// The same for nanoseconds.
        UnixNanos = rule("UNIX_NANOS EPOCH_NS(value)", time::to_epoch);
        /// A date or a timestamp as text, by a format such as `'%Y-%m-%d %H:%M:%S'`.
        Strftime = rule("STRFTIME(value, format)", time::format)
            .body("format::write", &[I64, TEXT, I64], TEXT).given(Extra::Pattern).fails_on("a year that cannot be formatted");
        /// The same, with the format first.
        FormatDate = rule("FORMAT_DATE FORMAT_TIMESTAMP(format, value)", time::format);
        /// The TIMESTAMP that a text gives by a format. Parts that it lacks are the earliest, and `%z` converts to UTC.
        Strptime = fixed("STRPTIME(text, format)", &[Text, Text], time::TIMESTAMP, "format::parse")
            .given(Extra::Pattern).fails_on("text that does not fit its format");
        /// The same, with the format first.
        ParseTimestamp = rule("PARSE_TIMESTAMP(format, text)", time::parse);
        /// The same, as a DATE.
        ParseDate = rule("PARSE_DATE(format, text)", time::parse);
    }
}
