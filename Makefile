# make demo     set up, and balance the pendulum (options: ARGS="--headless --duration 30")
# make test     set up, and run ruff, mypy and the tests
# make matrix   run the tests on the oldest and newest Python and NumPy, and on two ROS releases

ifdef ROS_DISTRO
# A sourced ROS works only with the Python and the NumPy that it was built for.
PYTHON ?= /usr/bin/python3
VENV ?= .venv-ros-$(ROS_DISTRO)
VENV_OPTIONS = --system-site-packages
PINS = numpy==$(shell $(PYTHON) -c 'import numpy; print(numpy.__version__)')
else
# Past Python 3.11, pip has to compile PyBullet.
PYTHON ?= $(shell for p in python3.11 python3.10 python3; do \
	$$p -c 'import ensurepip' 2>/dev/null && break; done; echo $$p)
VENV ?= .venv
WHEELS = ,jazzy
endif

OLDEST_PYTHON ?= python3.10
NEWEST_PYTHON ?= python3.14
# The nodes' tests spend much of their time waiting, so even two cores keep three workers busy.
PYTEST = pytest --numprocesses 3 --dist worksteal

.PHONY: demo test lint matrix test-oldest test-newest test-jazzy test-kilted

demo: $(VENV)/.demo
	$(VENV)/bin/scream-ros demo pendulum $(ARGS)

test: lint
	$(VENV)/bin/$(PYTEST) $(ARGS)

lint: $(VENV)/.test
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)

$(VENV)/.demo: setup.py | $(VENV)/bin/pip
	$(VENV)/bin/pip install --editable '.[sim,plots$(WHEELS)]' $(PINS)
	touch $@

$(VENV)/.test: setup.py | $(VENV)/bin/pip
	$(VENV)/bin/pip install --editable '.[tools,test,lint$(WHEELS)]' $(PINS)
	touch $@

matrix: test-oldest test-newest test-jazzy test-kilted

# $(call test_in,NAME,PYTHON,EXTRAS,PINS,TESTS), apart from any sourced ROS
define test_in
	$(2) -m venv .venv-$(1)
	env -u PYTHONPATH .venv-$(1)/bin/pip install --quiet --upgrade --editable '.[test,$(3)]' $(4)
	env -u PYTHONPATH -u LD_LIBRARY_PATH -u AMENT_PREFIX_PATH .venv-$(1)/bin/$(PYTEST) $(5)
endef

test-oldest:
	$(call test_in,oldest,$(OLDEST_PYTHON),plots$(COMMA)replay,'numpy==1.21.*' 'scipy==1.8.*',--ignore test/nodes)

test-newest:
	$(call test_in,newest,$(NEWEST_PYTHON),plots$(COMMA)replay,numpy scipy,--ignore test/nodes)

test-jazzy test-kilted: test-%:
	$(call test_in,$*,$(PYTHON),tools$(COMMA)$*,,test/nodes)

COMMA = ,
