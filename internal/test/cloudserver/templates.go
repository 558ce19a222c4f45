package cloudserver

import (
	"slices"
)

// sourceVM is the stopped VM from whose disk templates are made. Registering one would have the server fetch a URL.
const sourceVM = "template-source"

type template struct {
	ID, Name, ZoneID, OSTypeID, TemplateType string
	IsReady                                  bool
}

// template makes a public template that is ready in each of some zones, of which zone1 must be the first.
func (s *steps) template(name string, zoneIDs ...string) {
	named := func(zoneID string) []template {
		return slices.DeleteFunc(s.templatesIn(zoneID), func(t template) bool { return t.Name != name })
	}
	home := zoneIDs[0]
	for _, zoneID := range zoneIDs {
		// A simulated store forgets its templates when its VM starts again.
		if found := named(zoneID); len(found) > 0 && !found[0].IsReady {
			s.do("deleteTemplate", "id", found[0].ID, "forced", "true")
		}
	}
	if len(named(home)) == 0 {
		disk, osType := s.sourceDisk(home)
		s.do("createTemplate", "name", name, "displaytext", name, "volumeid", disk, "ostypeid", osType, "ispublic", "true", "isfeatured", "true")
	}
	id := s.find("listTemplates", name, "templatefilter", "all", "zoneid", home)
	for _, zoneID := range zoneIDs {
		if len(named(zoneID)) == 0 {
			s.awaitStorage(zoneID)
			s.do("copyTemplate", "id", id, "sourcezoneid", home, "destzoneid", zoneID)
		}
		s.await("template "+name, func() bool { return slices.ContainsFunc(named(zoneID), func(t template) bool { return t.IsReady }) })
	}
}

func (s *steps) templatesIn(zoneID string) []template {
	return list[template](s, "listTemplates", "templatefilter", "all", "hypervisor", hypervisor, "zoneid", zoneID)
}

// awaitStorage waits for the system VM that serves a zone's templates.
func (s *steps) awaitStorage(zoneID string) {
	// A simulated agent does not come back after a restart of the server, until its VM is started again.
	systemVMs := list[struct{ ID, State, AgentState string }](s, "listSystemVms", "systemvmtype", "secondarystoragevm", "zoneid", zoneID)
	for _, vm := range systemVMs {
		if vm.State == "Running" && vm.AgentState == "Disconnected" {
			s.do("stopSystemVm", "id", vm.ID)
			s.do("startSystemVm", "id", vm.ID)
		}
	}
	s.await("the secondary storage VM", func() bool {
		return len(list[Named](s, "listHosts", "type", "SecondaryStorageVM", "state", "Up", "zoneid", zoneID)) > 0
	})
}

func (s *steps) sourceDisk(zoneID string) (id, osType string) {
	s.awaitStorage(zoneID)
	var builtIn template
	s.await("the server's own template", func() bool {
		for _, t := range s.templatesIn(zoneID) {
			if t.TemplateType == "BUILTIN" && t.IsReady {
				builtIn = t
			}
		}
		return builtIn.IsReady
	})
	vm := s.ensure(sourceVM, "listVirtualMachines", "deployVirtualMachine", pairs("zoneid", zoneID), "templateid", builtIn.ID,
		"serviceofferingid", s.find("listServiceOfferings", "small"), "networkids", s.find("listNetworks", zonePlans[0].sharedNetwork))
	s.do("stopVirtualMachine", "id", vm)
	for _, disk := range list[Named](s, "listVolumes", "virtualmachineid", vm) {
		id = disk.ID
	}
	return id, builtIn.OSTypeID
}
