import { api, readResponse } from '../../api/client.ts'
import { showErrorToast } from '../../ui/toast.ts'

export const revealProject = (id: string) =>
  readResponse(api.projects.reveal.$post({ json: { id } })).catch(showErrorToast)
