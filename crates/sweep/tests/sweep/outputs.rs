use crate::sweep;
use jeton_sweep::show::{self, Plot, Table, figure};

#[test]
fn a_plot_has_the_points_and_every_formula() {
    let results = sweep("chang-roberts ring --sizes 8..64 --runs 20");
    let svg = Plot::of(&results, "messages", results.usual_axis()).svg();
    for text in
        ["at most n(n+1)/2 + n", "on average n·H(n) + n", "lower bound n·H(n)", "nodes (log scale)"]
    {
        assert!(svg.contains(text), "{text}");
    }
    // One mark for each size, and one in the legend.
    assert_eq!(svg.matches("<polygon").count(), 5);
    let general = Plot::of(&sweep("ghs grid:4x4 --runs 1"), "messages", "nodes");
    assert_eq!(general.curves.last().unwrap().points, [(16.0, 24.0 + 16.0 * 4.0)]);
}

#[test]
fn each_kind_of_network_is_a_series() {
    let results = sweep("echo ring:8 complete:8 ring:16 complete:16 ring:32 complete:32 --runs 1");
    let growth = results.growth_of("messages");
    let fits = Vec::from_iter(growth.iter().map(|g| format!("{}: {}", g.series, g.fit)));
    // Two messages on each link.
    assert_eq!(fits, ["echo on ring: 2 n", "echo on complete: 1 n² - 1 n"]);
}

#[test]
fn unrelated_networks_get_no_line_and_no_rate() {
    let mut files = sweep("echo ring:8 complete:16 path:32 --runs 1");
    files.rows.iter_mut().for_each(|row| row.network = format!("{}.gml", row.nodes));
    for results in [files, sweep("echo random:8,8 random:8,20 random:16,20 random:32,40 --runs 1")]
    {
        assert_eq!(results.growth_of("messages"), []);
        let plot = Plot::of(&results, "messages", "nodes");
        assert!(matches!(&plot.series[..], [only] if !only.is_joined) && plot.bars.is_empty());
    }
}

#[test]
fn a_single_size_is_a_bar_chart() {
    let plot = Plot::of(&sweep("echo ring:8 complete:8 --runs 2"), "messages", "nodes");
    let bars = Vec::from_iter(plot.bars.iter().map(|bar| (&*bar.name, bar.summary.mean)));
    assert_eq!(bars, [("echo on ring:8", 16.0), ("echo on complete:8", 56.0)]);
    assert!(plot.svg().contains("exactly 2m = 56"));
}

#[test]
fn at_one_size_the_varied_number_is_the_axis() {
    let results = sweep("lamport complete:4 --vary load=0.5,2 --runs 2");
    let plot = Plot::of(&results, &results.usual_measures()[0], results.usual_axis());
    assert_eq!(plot.curves[0].points, [(0.5, 9.0), (2.0, 9.0)]);
}

#[test]
fn a_sweep_with_nothing_to_measure_is_still_shown() {
    for words in ["echo path:1 --runs 1", "franklin-as-printed ring --sizes 2..8 --runs 2"] {
        let results = sweep(words);
        let page = show::html(&results, &results.usual_measures(), "nodes");
        assert!(page.contains("<svg") && !page.contains("NaN"), "{words}");
    }
}

#[test]
fn names_stay_text() {
    let mut results = sweep("echo ring:4 path:4 --runs 2");
    results.rows[0].network = "=1+1,<script>\u{1}".to_owned();
    results.rows[0].varied.insert("<script>".into(), "<script>".into());
    results.rows[1].varied.insert("<script>".into(), "-1".into());
    let page = show::html(&results, &results.usual_measures(), "nodes");
    assert!(!page.contains("<script>") && page.contains("&lt;script&gt;"));
    let mut bytes = Vec::new();
    show::csv(&results, &mut bytes).unwrap();
    let rows: Vec<_> = csv::Reader::from_reader(&bytes[..]).records().map(Result::unwrap).collect();
    assert_eq!((&rows[0][2], &rows[1][6], &rows[1][7]), ("'=1+1,<script>\u{1}", "-1", "6"));
}

#[test]
fn a_table_sets_figures_beside_formulas() {
    let table = Table::of(&sweep("chang-roberts ring:64 --ids descending --runs 2"), "messages");
    assert_eq!(
        table.rows[0].join(" "),
        "chang-roberts ring:64 64 2,144 0 2,144 2,144 367.6 128 2,144"
    );
    assert_eq!(
        [-1234567.8, 999.96, 0.01234, 0.0].map(figure),
        ["-1,234,568", "1,000", "0.01234", "0"]
    );
}
