// Package cloudstack talks to Apache CloudStack.
//
// A process makes one [Pool] and asks it for a [Client] for each set of
// [Credentials] and [Scope]. A client offers three kinds of call:
//
//   - Lookups, such as [Client.LookupTemplate], turn a name into an ID by exact
//     match. Successes are cached for a few minutes.
//   - Collections, such as [Client.VMs], share one list among all who ask. A
//     cached list may say that something is present; only a complete answer to a
//     call made after the question may say that it is absent.
//   - Changes, such as [Client.DeployVM], return a [Started] at once.
//     A [Follower] keeps their jobs, and polls one per call.
//
// Every failure is an [*Error], whose message holds no secret and does not vary
// between retries. [OutcomeUnclear] tells whether a failed change may have taken
// effect all the same.
//
// Values that come from a cache are shared. Do not modify their maps or slices.
package cloudstack
