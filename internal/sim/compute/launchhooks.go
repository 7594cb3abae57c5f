package compute

// CompleteLaunchHooks stands in for whatever answers the groups' launch hooks. Unanswered, they abandon every instance.
func (w *World) CompleteLaunchHooks() { w.levers.launchHooksCompleted = true }

func (in *instance) runLaunchHooks() {
	if !in.w.levers.launchHooksCompleted {
		in.runHooks(transitionLaunching)
		return
	}
	for _, hook := range in.group.cur.hooks {
		if *hook.LifecycleTransition == transitionLaunching {
			in.note("have the launch hook %s, which is assumed to be completed at once.", *hook.LifecycleHookName)
		}
	}
	in.proceed(resultContinue)
}
