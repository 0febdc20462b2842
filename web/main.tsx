import './ui/tokens.css'
import './ui/base.css'
import './ui/buttons.css'
import './ui/fields.css'
import './ui/indicators.css'
import './ui/floating.css'
import './ui/theme.ts'
import { Route, Router } from '@solidjs/router'
import { QueryClientProvider } from '@tanstack/solid-query'
import { lazy } from 'solid-js'
import { render } from 'solid-js/web'
import { queryClient } from './api/client.ts'
import { Shell } from './app/Shell.tsx'
import { SessionsScreen } from './features/sessions/SessionsScreen.tsx'
import { ignoreRepeatedInput } from './ui/repeated-input.ts'

ignoreRepeatedInput()

render(
  () => (
    <QueryClientProvider client={queryClient}>
      <Router root={Shell}>
        <Route path="/read" component={lazy(() => import('./features/reader/ReaderScreen.tsx'))} />
        <Route path="/storage" component={lazy(() => import('./features/storage/StorageScreen.tsx'))} />
        <Route path="/health" component={lazy(() => import('./features/health/HealthScreen.tsx'))} />
        <Route path="/history" component={lazy(() => import('./features/history/HistoryScreen.tsx'))} />
        <Route path="/settings" component={lazy(() => import('./features/settings/SettingsScreen.tsx'))} />
        <Route path="*" component={SessionsScreen} />
      </Router>
    </QueryClientProvider>
  ),
  document.getElementById('app') as HTMLElement,
)
