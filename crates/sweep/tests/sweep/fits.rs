use jeton_core::Rng;
use jeton_sweep::Fit;

#[test]
fn rates_are_found_under_lower_order_terms_and_noise() {
    type Cost = fn(f64) -> f64;
    let costs: [(&str, Cost); 10] = [
        ("1", |_| 3.0),
        ("1", |n| 3.0 - 8.0 / n),
        ("log n", |n| n.ln() + 0.58),
        ("√n", |n| 2.0 * n.sqrt() - 2.0),
        ("n", |n| 4.0 * n - 4.0),
        ("n", |n| n + 40.0),
        ("n log n", |n| n * n.ln() + 1.58 * n),
        ("n√n", |n| 8.0 * n * n.sqrt() - 8.0 * n),
        ("n²", |n| n * (n + 3.0) / 2.0),
        ("n³", |n| n * n * (n - 1.0)),
    ];
    let mut rng = Rng::new(0, "noise");
    for (rate, cost) in costs.iter().cycle().take(200) {
        let sizes = (3..=9).map(|power| f64::from(1 << power));
        let points: Vec<_> = sizes.map(|n| (n, cost(n) * (0.98 + 0.04 * rng.fraction()))).collect();
        assert_eq!(Fit::of(&points).unwrap().rate, *rate, "{points:?}");
    }
}

#[test]
fn a_power_law_gives_its_factor_and_exponent() {
    let fit = Fit::of(&[(10.0, 300.0), (20.0, 1200.0), (50.0, 7500.0)]).unwrap();
    assert!((fit.factor - 3.0).abs() + (fit.exponent - 2.0).abs() + fit.error < 1e-6, "{fit:?}");
}

#[test]
fn the_formula_shown_has_both_fitted_terms() {
    let shown = |cost: fn(f64) -> f64| {
        Fit::of(&[8.0, 16.0, 64.0, 256.0].map(|n| (n, cost(n)))).unwrap().to_string()
    };
    assert_eq!(shown(|n| 0.5 * n * n.log2() + 2.0 * n), "0.5 n log n + 2 n");
    assert_eq!(shown(|n| 4.0 * n - 4.0), "4 n - 4");
    assert_eq!(shown(|n| 3.0 - 8.0 / n), "3 - 8/n");
    assert_eq!(shown(|n| 1.25e-6 * n * n), "0.00000125 n²");
}

#[test]
fn a_cost_that_still_rises_is_no_constant() {
    let fit = Fit::of(&[(7.0, 12.0), (8.0, 20.0), (9.0, 24.0), (12.0, 34.0)]);
    assert_ne!(fit.unwrap().rate, "1");
}

#[test]
fn two_sizes_are_too_few() {
    assert_eq!(Fit::of(&[(1.0, 0.0), (4.0, 8.0), (4.0, 9.0), (8.0, 16.0)]), None);
}
