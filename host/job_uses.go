package host

import "slices"

// uses reports whether the ranks could tell a change of the component, or the
// framework, of that name. An instance that the job does not use stays as it is,
// and would catch up at its next call.
func (j *job) uses(name string) bool {
	// Every component runs at the start. Processes must decide alike, whatever each has seen.
	if j.starting.Load() > 0 || j.readsOthers.Load() || j.rt.crew.several() {
		return true
	}
	versions := j.rt.registry.Load().versions
	used := []*Component{j.program}
	for i := 0; i < len(used); i++ {
		for _, v := range versions {
			c := v.component
			reached := v.tool || builtinFramework(c.name) != "" || used[i].options.mayReach(firstPart(c.name))
			if reached && c.isIn(j) && !slices.Contains(used, c) {
				used = append(used, c)
			}
		}
	}
	return slices.ContainsFunc(used, func(c *Component) bool { return firstPart(c.name) == firstPart(name) })
}

// takesChangesAtCalls reports whether the ranks need not agree on a point.
func (j *job) takesChangesAtCalls() bool { return j.main && j.rt.registry.Load().settings.syncAtCall }

// registryForOthers returns the registry in which a program, which has seen that one,
// reads the params of other components. From now on, changes of those wait for the job.
func (j *job) registryForOthers(seen *registry) *registry {
	if !j.readsOthers.Load() {
		j.rt.mu.Lock()
		j.readsOthers.Store(true)
		j.rt.mu.Unlock()
	}
	if j.takesChangesAtCalls() {
		return seen
	}
	return j.rt.registry.Load() // Some ranks may not have seen a change that did not wait.
}

// isIn reports whether the job's ranks can have instances of the component.
func (c *Component) isIn(j *job) bool { return !c.private || j.program == c }

// usedBy reports whether new code or params of the component make a difference to the job.
func (c *Component) usedBy(j *job) bool { return c.isIn(j) && j.uses(c.name) }

// takesChangeOf reports whether the job has to know that params of the owners change.
// The processes of a job each have params of their own, so they hear of every change.
func (j *job) takesChangeOf(owners []string) bool {
	return j.rt.crew.several() || slices.ContainsFunc(owners, j.uses)
}
