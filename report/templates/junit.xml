<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="poplake check" tests="{{ cases.len() }}" failures="{{ failures }}" errors="{{ errors }}">
  <testsuite name="poplake check" tests="{{ cases.len() }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ skipped }}">
    {%- for case in cases %}
    <testcase classname="{{ case.history }}" name="{{ case.metric }}">
      {%- if case.status == Status::Regression %}
      <failure type="regression" message="{{ case.summary }}">{{ case.summary }}</failure>
      {%- else if case.status == Status::NotJudged %}
      <error type="not judged" message="{{ case.summary }}"/>
      {%- else if case.status == Status::TooLittleHistory %}
      <skipped message="{{ case.summary }}"/>
      {%- else %}
      <system-out>{{ case.summary }}</system-out>
      {%- endif %}
    </testcase>
    {%- endfor %}
  </testsuite>
</testsuites>
