reflexion:
  stage: @STAGE@
  needs: []
  image: python:@PYTHON@
  cache:
    key: reflexion-$CI_COMMIT_REF_SLUG
    fallback_keys:
      - reflexion-$CI_DEFAULT_BRANCH
    when: always  # a fix is learned from the failure that came before it
    paths:
      - .reflexion/memory.db
      - .reflexion/history.jsonl
      - .reflexion/baselines.json
  script:
    - |
      cd @FOLDER@
      @INSTALL@
    - |
      @RUN@reflexion base --fetch
      @RUN@reflexion verify --run
  after_script:
    - |
      cd @FOLDER@
      @RUN@reflexion report --format gitlab -o "$CI_PROJECT_DIR/.reflexion/code-quality.json"
      @RUN@reflexion report --format html -o "$CI_PROJECT_DIR/.reflexion/report.html"
  artifacts:
    when: always
    paths:
      - .reflexion/report.html
    reports:
      codequality: .reflexion/code-quality.json
