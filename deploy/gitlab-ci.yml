# Include from .gitlab-ci.yml, copy nightly.sh to deploy/, and add a pipeline schedule. The runner needs poplake on its
# PATH. Set AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION as masked CI/CD variables.
performance:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: manual
      allow_failure: true
  tags: [benchmark]
  timeout: 2h
  variables:
    POPLAKE_LAKE: s3://perf/lake
    NIGHTLY_SITE: s3://perf/site
    NIGHTLY_APP: solver
    NIGHTLY_MACHINE: $CI_RUNNER_DESCRIPTION
    NIGHTLY_BASE: $CI_DEFAULT_BRANCH
  script:
    - ./trace-benchmark.sh traces # Yours: leaves .prv, .pcf and .row files in traces/.
    - deploy/nightly.sh all traces
  artifacts:
    when: always
    paths: [nightly-results]
    reports:
      junit: nightly-results/check.xml
