package simulator

import "testing"

func TestProjectDeletion(t *testing.T) {
	c := start(t)
	before := c.inventory()
	id := c.do("createProject", "name=p").id()
	c.refused(431, "already exists", "createProject", "name=P")
	project := "projectid=" + id
	c.deploy("a", c.network(project), project)
	c.do("createStaticRoute", "gatewayid="+c.gateway(c.vpc(project)), "cidr=192.168.0.0/24")
	c.do("registerUserData", "name=init", "userdata=aGk=", project)
	c.do("createSecurityGroup", "name=web", project)

	c.jobFails(530, "has 1 VirtualMachine to clean up", "deleteProject", "id="+id)
	c.newAccount(Account{Name: "other"}).jobFails(530, "permission", "deleteProject", "id="+id, "cleanup=true")
	c.do("deleteProject", "id="+id, "cleanup=true")
	equal(t, "inventory", before, c.inventory())
	equal(t, "removed", "", c.column("id", "listProjects", "id="+id))
	c.refused(431, "Unable to find project", "deleteProject", "id="+id)
}

func TestSecurityGroupRefusals(t *testing.T) {
	c := start(t)
	web, db := c.do("createSecurityGroup", "name=web").id(), c.do("createSecurityGroup", "name=db").id()
	fromWeb := []string{
		"securitygroupid=" + db, "protocol=tcp", "startport=5432", "endport=5432",
		"usersecuritygrouplist[0].account=user", "usersecuritygrouplist[0].group=web",
	}
	rule := c.do("authorizeSecurityGroupIngress", fromWeb...).str("ingressrule.0.ruleid")
	c.jobFails(530, "Failed to authorize", "authorizeSecurityGroupIngress", fromWeb...)
	c.jobFails(431, "Mismatch", "revokeSecurityGroupEgress", "id="+rule)
	c.refused(536, "allows this group", "deleteSecurityGroup", "id="+web)
	c.refused(431, "reserved", "deleteSecurityGroup", "name=default")
	c.do("deleteSecurityGroup", "id="+db)
	c.refused(431, "entity does not exist", "listSecurityGroups", "id="+db)
	c.refused(431, "entity does not exist", "revokeSecurityGroupIngress", "id="+rule)
}
