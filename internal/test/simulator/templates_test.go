package simulator

import "testing"

func (c *caller) templateArgs(args ...string) []string {
	return append([]string{
		"name=own", "format=qcow2", "hypervisor=kvm", "url=https://images.invalid/own.qcow2.gz", c.zone(),
		"ostypeid=" + c.do("listOsTypes", "description=Ubuntu 24.04 LTS").id(),
	}, args...)
}

func (c *caller) awaitStatus(template, status string) {
	c.t.Helper()
	eventually(c.t, status, func() bool {
		return c.column("status", "listTemplates", "templatefilter=self", "id="+template) == status
	})
}

func TestTemplateLifecycle(t *testing.T) {
	c := start(t)
	c.pace(map[string]float64{"registerTemplate": 3600})
	id := c.do("registerTemplate", c.templateArgs("ispublic=true", "isfeatured=true")...).id()
	c.refused(431, "not available", "deployVirtualMachine", c.deployArgs("a", c.shared(), "templateid="+id)...)
	c.jobFails(530, "being downloaded", "deleteTemplate", "id="+id)
	c.pace(nil)
	c.awaitStatus(id, templateDownloaded)
	equal(t, "a user cannot feature it", "own", c.column("name", "listTemplates", "templatefilter=community"))

	data := c.do("registerUserData", "name=init", "userdata=aGk=").id()
	c.refused(431, "same content", "registerUserData", "name=twin", "userdata=aGk=")
	equal(t, "policy", "ALLOWOVERRIDE", c.do("linkUserDataToTemplate", "templateid="+id, "userdataid="+data).str("userdatapolicy"))
	c.refused(530, maskedText, "deleteUserData", "id="+data)

	c.deploy("a", c.shared(), "templateid="+id)
	c.jobFails(431, "are using it", "deleteTemplate", "id="+id, "forced=false")
	c.do("deleteTemplate", "id="+id)
	equal(t, "removed", "", c.column("id", "listTemplates", "templatefilter=executable", "id="+id))
}

func TestTemplateRegistration(t *testing.T) {
	c := start(t)
	equal(t, "by part", "CentOS 7,CentOS 7.2", c.column("description", "listOsTypes", "description=CentOS 7"))
	c.refused(431, "guest OS type", "registerTemplate", c.templateArgs("ostypeid=")...)
	c.refused(431, "for the format vhd", "registerTemplate", c.templateArgs("format=VHD")...)
	c.refused(431, "Only admins", "registerTemplate", c.templateArgs("zoneid=-1")...)
	equal(t, "an admin's", "zone1,zone2,zone3,nsx,guarded,basic",
		c.as(c.sim.Admin()).column("zonename", "registerTemplate", c.templateArgs("zoneid=-1")...))

	c.fault(Fault{Command: "registerTemplate", Effect: EffectFailJob, Text: "No route to host", Times: 1})
	c.awaitStatus(c.do("registerTemplate", c.templateArgs()...).id(), "No route to host")

	c.set(Settings{RegionStore: new(true)})
	equal(t, "with a region store", "zone1,zone2,zone3,nsx,guarded,basic",
		c.column("zonename", "registerTemplate", c.templateArgs("zoneid=-1")...))
}
