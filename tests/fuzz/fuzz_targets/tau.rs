//! TAU profiles of one clock, or of several.
#![no_main]

poplake_fuzz::target!(
    poplake_fuzz::profile,
    [
        "profile.0.0.0",
        "profile.1.0.0",
        "MULTI__TIME/profile.0.0.0",
        "MULTI__PAPI_TOT_INS/profile.0.0.0",
        "MULTI__PAPI_TOT_CYC/profile.0.0.0"
    ]
);
