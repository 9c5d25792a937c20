"""scikit-fuzzy's membership functions, by our names for them."""

import skfuzzy

PEER = {
    "dsigmf": lambda x, a1, c1, a2, c2: skfuzzy.dsigmf(x, c1, a1, c2, a2),
    "gauss2mf": lambda x, s1, c1, s2, c2: skfuzzy.gauss2mf(x, c1, s1, c2, s2),
    "gaussmf": lambda x, sigma, centre: skfuzzy.gaussmf(x, centre, sigma),
    "gbellmf": skfuzzy.gbellmf,
    "pimf": skfuzzy.pimf,
    "sigmf": lambda x, slope, centre: skfuzzy.sigmf(x, centre, slope),
    "smf": skfuzzy.smf,
    "trapmf": lambda x, *knots: skfuzzy.trapmf(x, knots),
    "trimf": lambda x, *knots: skfuzzy.trimf(x, knots),
    "zmf": skfuzzy.zmf,
}
