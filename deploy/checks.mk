# Long checks of the installation, outside `make test`. They run as root on Debian x86-64: see docs/install.md.
SUITES ?= bookworm trixie
export WORK ?= /var/tmp/facelatch-checks
export SHARED := $(abspath $(or $(SHARED),../shared))
export PIP ?= $(abspath .venv/bin/pip)
CHECKS := nice deploy/checks

.PHONY: check-installer check-drivers check-arm
.PRECIOUS: $(WORK)/%/built

check-installer: $(SUITES:%=check-installer-%)
check-drivers: $(SUITES:%=check-drivers-%)
check-arm: $(SUITES:%=check-arm-%)

check-installer-%: check-first-boot-%
	$(CHECKS)/container.sh $* check_service.py check_upgrade.py
	$(CHECKS)/container.sh $* check_guides.py

check-drivers-%: check-first-boot-% $(WORK)/kernel/vmlinuz
	$(CHECKS)/virtual-machine.sh $* check_service.py check_drivers.py

check-first-boot-%: $(WORK)/%/built
	$(CHECKS)/fresh-machine.sh $*
	$(CHECKS)/container.sh $* check_install.py

check-arm-%:
	$(CHECKS)/arm.sh $*

$(WORK)/%/built: deploy/checks/build-root.sh
	$(CHECKS)/build-root.sh $*
	touch $@

$(WORK)/kernel/vmlinuz: deploy/checks/build-kernel.sh
	$(CHECKS)/build-kernel.sh
	touch $@
