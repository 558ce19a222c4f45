package v1beta3

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// GetCondition returns one condition.
func (c *CloudStackCluster) GetCondition(t xpv2.ConditionType) xpv2.Condition {
	return c.Status.GetCondition(t)
}

// SetConditions adds or replaces conditions.
func (c *CloudStackCluster) SetConditions(conditions ...xpv2.Condition) {
	c.Status.SetConditions(conditions...)
}

// GetCondition returns one condition.
func (m *CloudStackMachine) GetCondition(t xpv2.ConditionType) xpv2.Condition {
	return m.Status.GetCondition(t)
}

// SetConditions adds or replaces conditions.
func (m *CloudStackMachine) SetConditions(conditions ...xpv2.Condition) {
	m.Status.SetConditions(conditions...)
}

// GetCondition returns one condition.
func (t *CloudStackMachineTemplate) GetCondition(ct xpv2.ConditionType) xpv2.Condition {
	return t.Status.GetCondition(ct)
}

// SetConditions adds or replaces conditions.
func (t *CloudStackMachineTemplate) SetConditions(conditions ...xpv2.Condition) {
	t.Status.SetConditions(conditions...)
}
