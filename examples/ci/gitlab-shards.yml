# Four shards, split by pytest-split, and one verdict. The merge job keeps the memory.
default:
  image: python:3.13
  before_script:
    # Install the project, pytest-split and pytest-reflexion.
    - python -m pip install -e ".[test]"

.memory: &memory
  key: reflexion-$CI_COMMIT_REF_SLUG
  fallback_keys:
    - reflexion-$CI_DEFAULT_BRANCH
  when: always
  paths:
    - .reflexion/memory.db
    - .reflexion/history.jsonl
    - .reflexion/baselines.json

test:
  parallel: 4
  cache:
    <<: *memory
    policy: pull
  script:
    - pytest --splits 4 --group "$CI_NODE_INDEX" --reflexion-shard="parts/$CI_NODE_INDEX.json"
  artifacts:
    when: always
    paths:
      - parts/

gate:
  needs: [test]
  when: always
  cache: *memory
  script:
    - reflexion base --fetch
    - reflexion merge --parts 4 parts/*.json
  after_script:
    - reflexion report --format gitlab -o .reflexion/code-quality.json
  artifacts:
    when: always
    reports:
      codequality: .reflexion/code-quality.json
