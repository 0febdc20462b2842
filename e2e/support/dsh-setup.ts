import { installDsh, installDshLibraries } from './dsh-install.ts'

/** Global setup of both test runners: installs once, before the workers start. */
export default function installAllDshPackages() {
  installDsh()
  installDshLibraries()
}
